/* What a recognised message means, judged by the log alone. */
#include "explain/explain.h"

#include "base/pool.h"
#include "catalog/cudnn.h"
#include "catalog/findings.h"
#include "scan/identity.h"

const char *clue_fact(const struct clue *clue, const char *name)
{
	return map_get(&clue->facts, name);
}

static void set_fact(struct clue *clue, const char *name, const char *value)
{
	strlist_add_new(&clue->fact_names, name);
	map_put(&clue->facts, name, str_dup(value));
}

struct reading {
	const char *says;
	struct strlist ids;
};

/* cuDNN 9 tries its sub-libraries by their longest names first, but the SONAME is what it needs. */
static bool read_library(struct clue *clue, struct reading *reading)
{
	const char *library = clue_fact(clue, "library");
	const char *wanted_by = clue_fact(clue, "wanted_by");

	if (str_ends(library, "."))
		library = str_ndup(library, strlen(library) - 1);
	if (str_starts(library, "libcudnn") && library_stem(library) &&
	    library_name_version(library).count > 1)
		library = str_fmt("%s.so.%d", library_stem(library),
		                  library_name_version(library).part[0]);
	set_fact(clue, "library", library);
	if (library_name_version(library).count)
		set_fact(clue, "version", version_text(library_name_version(library)));
	if (str_matches(library, "libcuda.so*|libnvidia-*")) {
		reading->says = "The driver's library {library} is not on the loader's path.";
		reading->ids = STRLIST("libcuda-not-found");
	} else if (!is_cuda_library(library)) {
		reading->says = "{wanted_by} needs {library}, which the loader cannot find.";
		reading->ids = STRLIST("component-missing");
		return wanted_by && is_cuda_library(wanted_by);
	}
	return true;
}

/* A name that cuDNN removed or added decides the cause, whichever tool tripped over it. */
static bool read_cudnn_name(struct clue *clue, struct reading *reading)
{
	struct symbol_history history = cudnn_symbol_history(clue_fact(clue, "symbol"));

	if (history.added)
		set_fact(clue, "added_in", str_fmt("%d", history.added));
	if (history.removed)
		set_fact(clue, "removed_in", str_fmt("%d", history.removed));
	if (clue->signature->in_listings) {
		/* A listed call proves little, and healthy code has what cuDNN 9 removed. */
		return history.removed && history.removed <= 8;
	}
	if (history.removed) {
		reading->says = "The code uses {symbol}, which cuDNN {removed_in} removed.";
		reading->ids = STRLIST("cudnn-api-removed");
		if (!str_eq(clue->signature->stage, "compile"))
			list_add(&reading->ids, "header-lib-mismatch");
	} else if (history.added && str_eq(clue->signature->stage, "compile")) {
		reading->says = "The code uses {symbol}, which came with cuDNN {added_in}; the "
				"cudnn.h that was found is older.";
		reading->ids = STRLIST("header-lib-mismatch", "cudnn-build-incompatible");
	} else if (history.added) {
		reading->says = "{symbol} came with cuDNN {added_in}: the code was compiled "
				"against that or later, and got an older library.";
		reading->ids = STRLIST("header-lib-mismatch", "lib-shadowed");
	}
	return true;
}

/* Linked with an rpath to a folder but no -L for it, the folder's library cannot be found. */
static bool read_link_failure(struct clue *clue, struct reading *reading)
{
	for_each (const char, dir, clue->command.rpaths) {
		if (strlist_has(clue->command.lib_dirs, dir) || !str_has(str_lower(dir), "cud"))
			continue;
		set_fact(clue, "folder", dir);
		reading->says = "The linker cannot find -l{name}: the command has an rpath to "
				"{folder}, but no -L for it.";
		reading->ids = STRLIST("build-path-missing", "component-missing");
		break;
	}
	return is_cuda_library(str_fmt("lib%s", str_or(str_skip(clue_fact(clue, "name"), ":lib"),
	                                               clue_fact(clue, "name"))));
}

/* cuDNN is a separate download and often absent; whoever uses CUDA's headers has a toolkit. */
static bool read_header(struct clue *clue, struct reading *reading)
{
	if (str_starts(clue_fact(clue, "header"), "cudnn"))
		reading->ids = STRLIST("component-missing", "build-path-missing");
	return true;
}

/* An error's number means what the signature for its name says. */
static bool read_code(struct clue *clue, struct reading *reading)
{
	int code = str_to_int(clue_fact(clue, "code"));

	for_each (const struct signature, row, signature_tables()->signatures) {
		if (code > 0 && row->code == code) {
			clue->signature = row;
			*reading = (struct reading){ row->says, row->causes };
			return true;
		}
	}
	return false;
}

static const struct {
	const char *name;
	bool (*read)(struct clue *clue, struct reading *reading);
} readers[] = {
	{ "library", read_library },   { "cudnn-name", read_cudnn_name },
	{ "link", read_link_failure }, { "header", read_header },
	{ "code", read_code },
};

static const char *with_facts(const struct clue *clue, const char *text)
{
	for_each (const char, name, clue->fact_names)
		text = str_replace(text, str_fmt("{%s}", name), clue_fact(clue, name));
	return text;
}

bool clue_interpret(struct clue *clue)
{
	struct reading reading = { clue->signature->says, clue->signature->causes };
	const char *kind = clue->signature->kind;

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (str_eq(kind, readers[i].name) && !readers[i].read(clue, &reading))
			return false;
	clue->message = with_facts(clue, reading.says);
	for_each (const char, id, reading.ids) {
		struct cause *cause = NEW(struct cause);
		const char *own_fix = clue->causes.count ? NULL : clue->signature->fix;

		*cause = (struct cause){ .id = id,
			                 .confirmation = CAUSE_UNKNOWN,
			                 .fix = str_or(own_fix, finding_kind_of(id)->fix) };
		list_add(&clue->causes, cause);
	}
	return true;
}

static int rank_of(const struct clue *clue)
{
	static const char *const ranks[] = { "root", "hint", "consequence", "noise" };
	int rank = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ranks); i++)
		if (str_eq(clue->signature->rank, ranks[i]))
			rank = (int)i;
	return 2 * rank + (clue->causes.items[0]->confirmation == CAUSE_REFUTED);
}

static int likeliest_first(const void *first, const void *second)
{
	const struct clue *a = *(const struct clue *const *)first;
	const struct clue *b = *(const struct clue *const *)second;

	if (rank_of(a) != rank_of(b))
		return rank_of(a) - rank_of(b);
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	if (a->signature != b->signature)
		return signature_index(a->signature) < signature_index(b->signature) ? -1 : 1;
	return strcmp(a->message, b->message);
}

void clues_sort(struct clue_list clues)
{
	if (clues.count)
		qsort(clues.items, clues.count, sizeof(void *), likeliest_first);
}
