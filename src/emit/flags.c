/*
 * The flags of a stack.
 *
 * An rpath alone does not pin cuDNN. libcudnn.so.8 and .9 open their sub-libraries with dlopen(),
 * and their own RUNPATH cancels the program's RPATH and loses to LD_LIBRARY_PATH. So the program
 * gets an RPATH, which beats LD_LIBRARY_PATH, and is made to need every sub-library itself: those
 * are then loaded before cuDNN asks for them. cuBLASLt, NVRTC and nvJitLink are pinned for the same
 * reason.
 */
#include "emit/flags.h"

#include "base/path.h"
#include "scan/identity.h"

#define PIN_BEGIN "--push-state,--no-as-needed"
#define PIN_END "--pop-state"

struct strlist stack_cflags(const struct stack *stack)
{
	struct strlist flags = { 0 };

	strlist_add_prefixed(&flags, "-I", stack->include_dirs);
	if (stack->force_inlines)
		list_add(&flags, "-D_FORCE_INLINES");
	return flags;
}

/* -lcudnn where that gives this very file. Wheels lack the bare name, and others may hold it. */
static const char *link_flag(const struct stack *stack, const char *path)
{
	struct machine *machine = stack->inventory->machine;
	const char *stem = str_or(library_stem(path_name(path)), "lib");
	const char *bare = str_fmt("%s.so", stem);
	const char *found = path_join(path_dir(path), bare);

	for_each (const char, dir, stack->lib_dirs) {
		if (fs_exists(machine, path_join(dir, bare))) {
			found = path_join(dir, bare);
			break;
		}
	}
	return fs_same(machine, found, path) ? str_fmt("-l%s", stem + strlen("lib"))
	                                     : str_fmt("-l:%s", path_name(path));
}

static struct strlist pinned_libraries(const struct stack *stack)
{
	const struct cudnn *cudnn = stack->cudnn;
	struct strlist flags = STRLIST(link_flag(stack, cudnn->library->path));

	if (!stack->pin)
		return flags;
	for_each (const char, path, stack_pinned_parts(stack))
		list_add(&flags, link_flag(stack, path));
	for_each (struct copy, copy, stack->toolkit->copies)
		if (copy->component->pinned)
			list_add(&flags, link_flag(stack, copy->path));
	for_each (struct copy, copy, stack->compilers)
		list_add(&flags, link_flag(stack, copy->path));
	return flags;
}

static void add_toolkit_libraries(struct strlist *flags, const struct stack *stack)
{
	for_each (struct copy, copy, stack->toolkit->copies)
		if (!copy->component->pinned)
			list_add(flags, link_flag(stack, copy->path));
}

struct strlist stack_libs(const struct stack *stack)
{
	struct strlist flags = { 0 };

	/* pkgconf joins neighbouring -Wl flags and loses their quoting, so a -L parts them. */
	for_each (const char, dir, stack->lib_dirs)
		strlist_add_all(&flags,
		                STRLIST(str_fmt("-Wl,-rpath,%s", dir), str_fmt("-L%s", dir)));
	if (stack->pin && stack->lib_dirs.count)
		list_add(&flags, "-Wl,--disable-new-dtags");
	if (stack->pin)
		list_add(&flags, "-Wl," PIN_BEGIN);
	strlist_add_all(&flags, pinned_libraries(stack));
	if (stack->pin)
		list_add(&flags, "-Wl," PIN_END);
	add_toolkit_libraries(&flags, stack);
	return flags;
}

static void add_arch_flags(struct strlist *flags, struct arch_list arches)
{
	struct strlist names = arch_names(arches, "");

	if (names.count == 1) {
		list_add(flags, str_fmt("-arch=sm_%s", names.items[0]));
		return;
	}
	for_each (const char, name, names)
		list_add(flags, str_fmt("-gencode=arch=compute_%s,code=sm_%s", name, name));
	/* PTX of the newest, as -arch would add, so that later GPUs can run it too. */
	if (names.count)
		list_add(flags,
		         str_fmt("-gencode=arch=compute_%s,code=compute_%s",
		                 names.items[names.count - 1], names.items[names.count - 1]));
}

struct strlist stack_nvcc_cflags(const struct stack *stack)
{
	struct strlist flags = stack_cflags(stack);

	add_arch_flags(&flags, stack->arches);
	if (stack->needs_ccbin)
		strlist_add_all(&flags, STRLIST("-ccbin", stack->compiler->path));
	return flags;
}

/* nvcc splits what follows -Xlinker at spaces, unless they are quoted once more. */
static void add_for_linker(struct strlist *flags, const char *arguments)
{
	list_add(flags, "-Xlinker");
	list_add(flags, strchr(arguments, ' ') ? str_fmt("\"%s\"", arguments) : arguments);
}

struct strlist stack_nvcc_libs(const struct stack *stack)
{
	struct strlist flags = { 0 };

	strlist_add_prefixed(&flags, "-L", stack->lib_dirs);
	if (stack->pin && stack->lib_dirs.count)
		add_for_linker(&flags, "--disable-new-dtags");
	for_each (const char, dir, stack->lib_dirs)
		add_for_linker(&flags, str_fmt("-rpath=%s", dir));
	/* nvcc moves every -l to the end, so the pinned ones have to travel inside one -Xlinker. */
	if (stack->pin)
		add_for_linker(&flags, str_fmt(PIN_BEGIN ",%s," PIN_END,
		                               strlist_join(pinned_libraries(stack), ",")));
	else
		strlist_add_all(&flags, pinned_libraries(stack));
	add_toolkit_libraries(&flags, stack);
	list_add(&flags, "-cudart=none");
	return flags;
}

static bool check_paths(struct strlist paths, const char *forbidden, const char *reason,
                        struct error *error)
{
	for_each (const char, path, paths) {
		const char *bad = strpbrk(path, forbidden);

		if (bad)
			return fail(error, "the path %s holds %s, %s", path,
			            *bad == '\n' ? "a newline" : str_fmt("'%c'", *bad), reason);
	}
	return true;
}

bool stack_check_libs(const struct stack *stack, struct error *error)
{
	for_each (const char, dir, stack->lib_dirs)
		if (str_matches(dir, "*$ORIGIN*|*$LIB*|*$PLATFORM*|*${*"))
			return fail(
				error,
				"the path %s holds a word after '$' that the loader would replace",
				dir);
	return check_paths(stack->lib_dirs, ":,\n", "which cannot stand in an rpath", error);
}

bool stack_check_nvcc(const struct stack *stack, struct error *error)
{
	struct strlist paths = STRLIST(stack->needs_ccbin ? stack->compiler->path : NULL);

	strlist_add_all(&paths, stack->include_dirs);
	strlist_add_all(&paths, stack->lib_dirs);
	return stack_check_libs(stack, error) &&
	       check_paths(paths, "$`\"'\\,;&|<>()*?#\n",
	                   "which nvcc would hand to a shell as it is", error);
}
