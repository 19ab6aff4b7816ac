#include "theano/merge.h"

#include "base/path.h"
#include "base/text.h"
#include "remedy/fold.h"
#include "remedy/script.h"
#include "scan/installs/trust.h"
#include "scan/python/python.h"
#include "theano/gpuarray.h"
#include "theano/rc_review.h"

/* These comments are how a later run tells our part of a key from the user's. */
#define ADDED_MARK "# cudacfg added to %s: "
#define OFF_MARK "# cudacfg turned %s off; it was: "
#define TAKEN_MARK "# cudacfg took out of %s: "
#define WAS_UNSET "unset"

const struct format theanorc_format = { "theanorc", "*theanorc|*theanorc.txt|*/theano.rc",
	                                .usual_path = "~/.theanorc", .aliases = "theano" };
const struct format aesararc_format = { "aesararc", "*aesararc", .usual_path = "~/.aesararc",
	                                .aliases = "aesara" };

struct merge {
	struct machine *machine;
	struct rc *rc;
	const struct theano *theano;
	const struct stack *stack;
	struct strlist owned;
	struct strlist *notes;
	struct error *error;
};

/*
 * The CUDA header that Theano compiles with, or NULL. conda's old toolkits have none; Theano 1.0
 * takes only type names from them and links no cudart, so the oldest other toolkit's will do.
 */
static const char *theano_cuda_header(const struct stack *stack, const struct theano *theano)
{
	const char *oldest = NULL;

	if (stack->toolkit->install.ability >= ABILITY_BUILD_C)
		return stack->toolkit->header;
	for_each (struct toolkit, toolkit, stack->inventory->toolkits)
		if (toolkit->install.ability >= ABILITY_BUILD_C &&
		    !install_open_paths(stack->inventory->machine, &toolkit->install).count &&
		    install_is_offered(&toolkit->install) &&
		    fs_exists(stack->inventory->machine,
		              path_join(path_dir(toolkit->header), "crt")))
			oldest = toolkit->header;
	return theano->version.part[0] >= 1 ? oldest : NULL;
}

bool stack_serves_theano(const struct stack *stack, const struct theano *theano)
{
	return stack && stack->cudnn &&
	       !need_objection(stack->inventory->machine, theano_need(theano), stack->cudnn) &&
	       theano_cuda_header(stack, theano);
}

PRINTF_LIKE(2, 3) static void note(const struct merge *merge, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	list_add(merge->notes, str_vfmt(format, arguments));
	va_end(arguments);
}

static void set(struct merge *merge, const char *key, const char *value)
{
	strlist_add_new(&merge->owned, str_lower(key));
	rc_set(merge->rc, key, value);
}

static void unset(struct merge *merge, const char *key)
{
	strlist_add_new(&merge->owned, key);
	rc_unset(merge->rc, key);
}

static bool set_path(struct merge *merge, const char *key, const char *path)
{
	if (strpbrk(path, "\r\n") || !text_is_utf8(path) || !str_eq(str_trim(path), path) ||
	    (merge->rc->python2 && str_has(path, " ;")))
		return fail(merge->error,
		            "Python's parser cannot read back the path %s from an rc file", path);
	set(merge, key, str_replace(path, "%", "%%"));
	return true;
}

/* What follows the mark, or NULL if no comment starts with it. */
static const char *read_mark(const struct merge *merge, const char *mark)
{
	for_each (struct rc_line, line, merge->rc->lines)
		if (line->kind == RC_COMMENT && str_starts(line->text + line->indent, mark))
			return str_trim(str_after(line->text, mark));
	return NULL;
}

/* A NULL text removes the mark. */
static void write_mark(struct merge *merge, const char *mark, const char *key, const char *text)
{
	if (str_eq(read_mark(merge, mark), text))
		return;
	rc_remove_comments(merge->rc, mark);
	if (text)
		rc_insert_before(merge->rc, rc_find(merge->rc, key), str_fmt("%s%s", mark, text));
}

/* The flags that the key inherits from [DEFAULT], without a comment that follows them. */
static struct strlist default_flags(const struct merge *merge, const char *key)
{
	const struct rc_line *line = rc_find(merge->rc, str_fmt("DEFAULT%s", strrchr(key, '.')));
	struct strlist flags = { 0 };

	for_each (const char, part, strlist_split(line ? rc_value(merge->rc, line) : NULL, "\n")) {
		for_each (const char, word, strlist_split(part, " \t")) {
			if (word[0] == '#' || word[0] == ';')
				break;
			list_add(&flags, word);
		}
	}
	return flags;
}

static struct strlist users_flags(struct merge *merge, const char *key, struct strlist earlier)
{
	struct rc_line *line = rc_find(merge->rc, key);
	struct strlist flags = { 0 };
	struct map ours = { 0 };

	for_each (const char, flag, earlier)
		map_first_visit(&ours, flag);
	if (line && !earlier.count)
		rc_lift_comment(merge->rc, line);
	for_each (const char, flag,
	          line ? strlist_split(rc_value(merge->rc, line), " \t\n")
	               : default_flags(merge, key))
		if (!map_get(&ours, flag))
			list_add(&flags, flag);
	return flags;
}

/* Our flags go first, to win a search. The user's flags stay, and an earlier stack's go. */
static void share_flags(struct merge *merge, const char *key, struct strlist wanted)
{
	const char *mark = str_fmt(ADDED_MARK, key);
	struct strlist ours = { 0 };
	struct strlist all = { 0 };

	if (!wanted.count && !read_mark(merge, mark))
		return;

	struct strlist theirs = users_flags(merge, key, strlist_split(read_mark(merge, mark), " "));

	for_each (const char, flag, wanted) {
		const char *escaped = str_replace(flag, "%", "%%");

		if (str_starts(flag, "-arch=") && str_has(strlist_join(theirs, " "), "-arch=") &&
		    !strlist_has(theirs, flag))
			note(merge, "%s has an -arch of your own, which stays in place of %s", key,
			     flag);
		else if (!strlist_has(theirs, escaped))
			list_add(&ours, escaped);
	}
	strlist_add_all(&all, ours);
	strlist_add_all(&all, theirs);
	if (all.count)
		set(merge, key, strlist_join(all, " "));
	else
		unset(merge, key);
	write_mark(merge, mark, key, ours.count ? strlist_join(ours, " ") : NULL);
}

/* Turns a key off, or puts back what it was before we did. A False of the user's own stays. */
static void switch_key(struct merge *merge, const char *key, bool on)
{
	const char *mark = str_fmt(OFF_MARK, key);
	const char *before = read_mark(merge, mark);
	const char *now = rc_get(merge->rc, key);

	if (!on && !str_eq(now, "False")) {
		set(merge, key, "False");
		write_mark(merge, mark, key, now && *now && !strchr(now, '\n') ? now : WAS_UNSET);
	} else if (on && before) {
		if (str_eq(now, "False") && str_matches(before, "auto|True|no_check"))
			set(merge, key, before);
		else if (str_eq(now, "False"))
			unset(merge, key);
		write_mark(merge, mark, key, NULL);
	}
}

/* With cuDNN off, this tag makes every GPU function an error. The mark is for restoring it. */
static void switch_cudnn_optimizer(struct merge *merge, bool on)
{
	const char *key = "global.optimizer_including";
	const char *mark = str_fmt(TAKEN_MARK, key);
	const struct rc_line *line = rc_find(merge->rc, key);
	struct strlist tags = strlist_split(line ? rc_value(merge->rc, line) : NULL, ":\n");
	struct strlist kept = { 0 };

	if (on && read_mark(merge, mark)) {
		strlist_add_new(&tags, "cudnn");
		/* A user who has removed the key no longer wants the tag. */
		if (line)
			set(merge, key, strlist_join(tags, ":"));
		write_mark(merge, mark, key, NULL);
	}
	if (on || !strlist_has(tags, "cudnn"))
		return;
	for_each (const char, tag, tags)
		if (!str_eq(tag, "cudnn"))
			list_add(&kept, tag);
	set(merge, key, strlist_join(kept, ":"));
	write_mark(merge, mark, key, "cudnn");
	note(merge, "optimizer_including demanded cuDNN, which is off; took 'cudnn' out of it "
	            "until cuDNN is on again");
}

static bool python_has_other_cudnn(const struct merge *merge)
{
	const struct python *python = merge->theano->python;
	const char *library = python ? path_join(python->prefix, "lib/libcudnn.so") : NULL;

	return fs_exists(merge->machine, library) &&
	       !fs_same(merge->machine, library, merge->stack->cudnn->library->path);
}

/* Theano puts Python's prefix ahead of the dnn paths, and only gcc.cxxflags comes earlier still. */
static bool add_cudnn_flags(struct merge *merge, struct strlist *flags)
{
	const char *include_dir = path_dir(merge->stack->cudnn->header);
	const char *lib_dir = merge->stack->cudnn->install.lib_dirs.items[0];

	if (strpbrk(include_dir, " \t") || strpbrk(lib_dir, " \t,:"))
		return !python_has_other_cudnn(merge) ||
		       fail(merge->error,
		            "Python's prefix has a cuDNN of its own, which only gcc.cxxflags can "
		            "override, and that key cannot hold the path %s: Theano splits it at "
		            "spaces",
		            lib_dir);
	if (strlist_has(merge->stack->include_dirs, include_dir))
		list_add(flags, str_fmt("-I%s", include_dir));
	if (strlist_has(merge->stack->lib_dirs, lib_dir) || python_has_other_cudnn(merge))
		strlist_add_all(flags, STRLIST(str_fmt("-L%s", lib_dir), "-Wl,--disable-new-dtags",
		                               str_fmt("-Wl,-rpath,%s", lib_dir)));
	return true;
}

static bool set_cudnn_paths(struct merge *merge, bool old_back_end)
{
	const struct cudnn *cudnn = merge->stack->cudnn;
	const char *lib_dir = cudnn->install.lib_dirs.items[0];

	/* The old back end drops a -L spelled exactly <cuda.root>/lib64; a slash keeps it. */
	return set_path(merge, "dnn.include_path", path_dir(cudnn->header)) &&
	       set_path(merge, "dnn.library_path",
	                old_back_end ? str_fmt("%s/", lib_dir) : lib_dir) &&
	       (merge->theano->version.part[0] < 1 || set_path(merge, "dnn.bin_path", lib_dir));
}

static bool merge_old_back_end(struct merge *merge, struct strlist *nvcc_flags)
{
	const struct stack *stack = merge->stack;

	/* It reads one -arch, and without one asks the GPU itself. */
	if (!stack->arch_is_assumed)
		list_add(nvcc_flags,
		         str_fmt("-arch=%s", arch_names(stack->arches, "sm_").items[0]));
	if (stack->force_inlines)
		list_add(nvcc_flags, "-D_FORCE_INLINES");
	if (!stack->toolkit->nvcc ||
	    !version_matches(stack->toolkit->install.version, merge->theano->facts->nvcc))
		note(merge, "%s needs the nvcc of a CUDA %s, so with %s it will run on the CPU",
		     merge->theano->label, merge->theano->facts->nvcc,
		     install_label(&stack->toolkit->install));
	return !stack->needs_ccbin ||
	       set_path(merge, "nvcc.compiler_bindir", stack->compiler->path);
}

/* No key helps libgpuarray to find its libraries, so the user has to be told. */
static void note_unreachable_libraries(const struct merge *merge)
{
	struct finding_list findings = findings_settle(
		gpuarray_findings(merge->stack->inventory, merge->theano, merge->stack->toolkit));

	for_each (struct finding, finding, findings)
		note(merge, "%s's libgpuarray %s; before you start it: %s",
		     merge->theano->facts->name, finding->message,
		     script_in_prose(finding->steps, findings_variable_steps(findings)));
}

static bool merge_new_back_end(struct merge *merge, struct strlist *cxx_flags)
{
	const char *header = theano_cuda_header(merge->stack, merge->theano);

	note_unreachable_libraries(merge);
	if (merge->stack->cudnn && !add_cudnn_flags(merge, cxx_flags))
		return false;
	if (!header)
		return true;
	if (header != merge->stack->toolkit->header)
		note(merge,
		     "%s has no headers, so Theano gets those in %s; it takes only type "
		     "names from them",
		     install_label(&merge->stack->toolkit->install), path_dir(header));
	if (merge->theano->version.part[0] >= 1)
		return set_path(merge, "cuda.include_path", path_dir(header));
	/* 0.9 has no key for CUDA's headers. */
	if (strpbrk(header, " \t"))
		return fail(merge->error,
		            "gcc.cxxflags cannot hold the path %s: Theano splits it at spaces",
		            path_dir(header));
	strlist_add_new(cxx_flags, str_fmt("-I%s", path_dir(header)));
	return true;
}

static bool merge_keys(struct merge *merge, bool is_new_file)
{
	const struct stack *stack = merge->stack;
	struct strlist cxx_flags = { 0 };
	struct strlist nvcc_flags = { 0 };

	/* These two are the user's: they get a value only where there is none. */
	if (!rc_get(merge->rc, "global.device") && !rc_find(merge->rc, "DEFAULT.device"))
		set(merge, "global.device", merge->theano->facts->device);
	if (is_new_file)
		set(merge, "global.floatX", "float32");

	bool old_back_end =
		theano_uses_old_back_end(merge->theano, rc_get(merge->rc, "global.device"));

	if (!set_path(merge, "cuda.root", stack->toolkit->install.root) ||
	    !(old_back_end ? merge_old_back_end(merge, &nvcc_flags)
	                   : merge_new_back_end(merge, &cxx_flags)) ||
	    (stack->cudnn && !set_cudnn_paths(merge, old_back_end)))
		return false;
	/* 0.9's new back end imports the old one, which compiles itself if it finds an nvcc. */
	switch_key(merge, "cuda.enabled",
	           old_back_end || !merge->theano->facts->has_both_back_ends);
	switch_key(merge, "dnn.enabled", stack->cudnn);
	share_flags(merge, "gcc.cxxflags", cxx_flags);
	share_flags(merge, "nvcc.flags", nvcc_flags);
	if (stack->cudnn && str_eq(rc_get(merge->rc, "dnn.enabled"), "False"))
		note(merge,
		     "your own dnn.enabled = False stays, so Theano will not use this cuDNN");
	else
		switch_cudnn_optimizer(merge, stack->cudnn);
	return true;
}

static void note_overrides(const struct merge *merge)
{
	struct strlist keys = STRLIST("global.device", "dnn.enabled");

	strlist_add_all_new(&keys, merge->owned);
	for_each (const char, key, keys) {
		const char *override = theano_flag(merge->machine, merge->theano, key);

		if (override && !str_eq(override, rc_get(merge->rc, key)))
			note(merge, "%s overrides %s with '%s'", merge->theano->flags_variable,
			     str_or(str_skip(key, "global."), key), override);
	}
}

static void note_rc_variable(const struct merge *merge)
{
	const char *variable = merge->theano->rc_variable;
	struct strlist read = theano_rc_paths(merge->machine, merge->theano);
	const char *path = fs_absolute(merge->machine, merge->rc->path);
	const char *last = read.count ? read.items[read.count - 1] : NULL;

	if (!env_get_raw(merge->machine, variable) || str_eq(last, path) ||
	    fs_same(merge->machine, last, path))
		return;
	if (strlist_has(read, path))
		note(merge, "%s lists %s after this file, and its keys win", variable, last);
	else
		note(merge, "%s is set and does not list this file, so Theano will not read it",
		     variable);
}

static void note_stale_cache(const struct merge *merge)
{
	const char *dir = rc_get(merge->rc, "global.base_compiledir");
	const char *stale = theano_stale_cache(merge->stack->inventory, merge->theano, dir,
	                                       merge->stack->cudnn);

	if (stale)
		note(merge, "the compile cache is stale: %s; set it aside with: `%s`", stale,
		     theano_cache_step(merge->machine, merge->theano, dir)->command);
}

const char *theano_merge(const struct strbuf *old, const char *path, const struct theano *theano,
                         const struct stack *stack, struct strlist *notes, struct error *error)
{
	struct repair_list repairs = { 0 };
	struct rc *rc = rc_load(old, path, theano, &repairs, error);
	struct merge merge = { stack->inventory->machine, rc, theano, stack, { 0 }, notes, error };

	if (!rc || !rc_repair_values(rc, theano, &repairs, error))
		return NULL;

	const char *repaired = rc_render(rc);

	for_each (struct repair, repair, repairs)
		note(&merge, "%s; %s", repair->problem, repair->action);
	if (!merge_keys(&merge, !old->length) || !rc_crosscheck(repaired, rc, merge.owned, error))
		return NULL;
	note_overrides(&merge);
	note_rc_variable(&merge);
	note_stale_cache(&merge);
	strlist_add_all(notes, rc_ignored_keys(rc, theano));
	return rc_render(rc);
}
