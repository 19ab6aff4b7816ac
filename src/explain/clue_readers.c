/* Messages whose meaning depends on the name or the number in them. */
#include "explain/clue.h"

#include "base/pool.h"
#include "catalog/gpus.h"
#include "catalog/symbols.h"

static bool is_compiling(const struct clue *clue)
{
	return str_eq(clue_fact(clue, "stage"), "compile");
}

/* cuDNN 9 tries its sub-libraries by their longest names first, but the SONAME is what it needs. */
static const char *soname_of(const char *library)
{
	if (!str_has(library, ".so"))
		return str_fmt("lib%s.so", library);
	if (str_ends(library, "."))
		library = str_ndup(library, strlen(library) - 1);
	if (str_starts(library, "libcudnn") && library_stem(library) &&
	    library_name_version(library).count > 1)
		return str_fmt("%s.so.%d", library_stem(library),
		               library_name_version(library).part[0]);
	return library;
}

/* Another row may stand for this very name or number, under a code such as "xid:79". */
static bool read_as(struct clue *clue, struct reading *reading, const char *family,
                    const char *code)
{
	for_each (const struct signature, row, signatures()) {
		if (row->codes && str_matches(str_fmt("%s:%s", family, code), row->codes)) {
			clue->signature = row;
			*reading = (struct reading){ row->says, row->fix, row->causes };
			return true;
		}
	}
	return false;
}

static bool read_code(struct clue *clue, struct reading *reading)
{
	return read_as(clue, reading, clue_fact(clue, "family"), clue_fact(clue, "code"));
}

static bool read_library(struct clue *clue, struct reading *reading)
{
	const char *library = soname_of(clue_fact(clue, "library"));
	const char *wanted_by = clue_fact(clue, "wanted_by");

	clue_set_fact(clue, "library", library);
	clue_set_fact(clue, "version", version_text(library_name_version(library)));
	if (read_as(clue, reading, "library", library) || is_cuda_library(library))
		return true;
	*reading = (struct reading){ "{wanted_by} needs {library}, which the loader cannot find.",
		                     .ids = STRLIST("component-missing") };
	return wanted_by && is_cuda_library(wanted_by);
}

/* A name that cuDNN removed or added decides the cause, whichever tool tripped over it. */
static bool read_cudnn_name(struct clue *clue, struct reading *reading)
{
	struct symbol_history history = cudnn_symbol_history(clue_fact(clue, "symbol"));

	if (history.added)
		clue_set_fact(clue, "added_in", str_fmt("%d", history.added));
	if (history.removed)
		clue_set_fact(clue, "removed_in", str_fmt("%d", history.removed));
	if (clue->signature->in_listings) {
		/* A listed call proves little, and healthy code has what cuDNN 9 removed. */
		return history.removed && history.removed <= 8;
	}
	if (history.removed) {
		reading->says = "The code uses {symbol}, which cuDNN {removed_in} removed.";
		reading->ids = STRLIST("cudnn-api-removed");
		if (!is_compiling(clue))
			list_add(&reading->ids, "header-lib-mismatch");
	} else if (history.added && is_compiling(clue)) {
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

/* The same for the toolkit's names and headers. False if the tables have no history of it. */
static bool read_history(struct clue *clue, struct reading *reading, const char *name)
{
	struct symbol_history history = cuda_symbol_history(name);

	if (history.removed) {
		clue_set_fact(clue, "removed_in", str_fmt("%d", history.removed));
		clue_set_fact(clue, "instead", str_or(history.instead, "do without it"));
		*reading = (struct reading){
			"The code uses {symbol}, which CUDA {removed_in} no longer has.",
			"Build with a CUDA before {removed_in}, or take a later release of the "
			"source. In code of your own, {instead}.",
			STRLIST("cuda-api-removed")
		};
	} else if (history.since.count && is_compiling(clue)) {
		clue_set_fact(clue, "added_in", version_text(history.since));
		*reading = (struct reading){
			"The code uses {symbol}, which came with CUDA {added_in}; the toolkit that "
			"was found is older.",
			"Build with CUDA {added_in} or later: `cudacfg run --cuda '>={added_in}' "
			"--` before the build's command finds one, or says how to get it.",
			STRLIST("wrong-toolkit-selected")
		};
	} else {
		return false;
	}
	clue_set_fact(clue, "symbol", name);
	return true;
}

/* Thrust and CUB live in namespaces within namespaces, whose names vary. */
static const char *qualified_name(const struct clue *clue)
{
	struct strlist scopes = strlist_split(clue_fact(clue, "scope"), ":");
	const char *scope = strlist_first(scopes);

	for_each (const char, library, STRLIST("thrust", "cub"))
		scope = strlist_has(scopes, library) ? library : scope;
	return scope ? str_fmt("%s::%s", scope, clue_fact(clue, "symbol"))
	             : clue_fact(clue, "symbol");
}

static bool read_cuda_name(struct clue *clue, struct reading *reading)
{
	const char *name = qualified_name(clue);

	clue_set_fact(clue, "symbol", name);
	return read_history(clue, reading, name) ||
	       (is_compiling(clue) && read_as(clue, reading, "compile", name));
}

static bool read_driver_name(struct clue *clue, struct reading *reading)
{
	(void)reading;
	return str_matches(clue_fact(clue, "symbol"), "cu[A-Z]*|nvml[A-Z]*");
}

/* Linked with an rpath to a folder but no -L for it, the folder's library cannot be found. */
static bool read_link_failure(struct clue *clue, struct reading *reading)
{
	const char *name = clue_fact(clue, "name");

	if (read_history(clue, reading, str_fmt("-l%s", name)) ||
	    read_as(clue, reading, "link", name))
		return true;
	for_each (const char, dir, clue->command.rpaths) {
		if (strlist_has(clue->command.lib_dirs, dir) || !str_has(str_lower(dir), "cud"))
			continue;
		clue_set_fact(clue, "folder", dir);
		reading->says = "The linker cannot find -l{name}: the command has an rpath to "
				"{folder}, but no -L for it.";
		reading->ids = STRLIST("build-path-missing", "component-missing");
		break;
	}
	return is_cuda_library(str_fmt("lib%s", str_or(str_skip(name, ":lib"), name)));
}

static bool read_header(struct clue *clue, struct reading *reading)
{
	const char *header = clue_fact(clue, "header");

	return read_as(clue, reading, "header", header) || read_history(clue, reading, header) ||
	       component_of_header(header) || is_toolkit_file(FILE_HEADER, str_until(header, "/"));
}

const char *toolkits_for(const struct arch *arch)
{
	const char *spec = arch_toolkits(arch);

	if (str_has(spec, "<"))
		return str_fmt("a CUDA before %s", str_after(spec, "<"));
	return spec ? str_fmt("CUDA %s or later", str_or(str_skip(spec, ">="), spec)) : NULL;
}

static bool read_arch(struct clue *clue, struct reading *reading)
{
	struct arch_list arches = { 0 };

	(void)reading;
	if (arch_parse(&arches, clue_fact(clue, "arch"), NULL) && arches.count)
		clue_set_fact(clue, "toolkits", toolkits_for(arches.items[0]));
	return true;
}

static bool read_gpu(struct clue *clue, struct reading *reading)
{
	int sm = gpu_name_to_sm(clue_fact(clue, "gpu"), NULL);

	(void)reading;
	clue_set_fact(clue, "capability", str_fmt("sm_%d", sm));
	return sm;
}

static const struct {
	const char *kind;
	bool (*read)(struct clue *clue, struct reading *reading);
} readers[] = {
	{ "library", read_library },
	{ "cudnn-name", read_cudnn_name },
	{ "cuda-name", read_cuda_name },
	{ "driver-name", read_driver_name },
	{ "link", read_link_failure },
	{ "header", read_header },
	{ "code", read_code },
	{ "arch", read_arch },
	{ "gpu", read_gpu },
};

bool clue_read(struct clue *clue, struct reading *reading)
{
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (str_eq(clue->signature->kind, readers[i].kind))
			return readers[i].read(clue, reading);
	return true;
}
