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
#include "scan/installs/layout.h"

#define PIN_BEGIN "--push-state,--no-as-needed"
#define PIN_END "--pop-state"

static struct strlist cflags(const struct stack *stack, struct strlist include_dirs)
{
	struct strlist flags = { 0 };

	strlist_add_prefixed(&flags, "-I", include_dirs);
	if (stack->force_inlines)
		list_add(&flags, "-D_FORCE_INLINES");
	return flags;
}

struct strlist stack_cflags(const struct stack *stack)
{
	return cflags(stack, stack->include_dirs);
}

struct strlist view_cflags(const struct view *view)
{
	return cflags(view->stack, view->include_dirs);
}

/* -lcudnn if that finds this file, else -l:FILE. libcudnn.so may be missing, or another file. */
static const char *link_flag(const struct stack *stack, const char *path)
{
	struct machine *machine = stack->inventory->machine;
	const char *stem = str_or(library_stem(path_name(path)), "lib");
	const char *bare = str_fmt("%s.so", stem);
	const char *found = str_or(find_in_dirs(machine, stack->lib_dirs, bare),
	                           path_join(path_dir(path), bare));

	/* pkg-config drops -L for a system folder, and -lcudnn may then find another major. */
	if (strlist_has(stack->system_lib_dirs, path_dir(path)) || !fs_same(machine, found, path))
		return str_fmt("-l:%s", path_name(path));
	return str_fmt("-l%s", stem + strlen("lib"));
}

/* A component's main library, and the further ones of a component such as NPP or TensorRT. */
static void add_component(struct strlist *flags, const struct stack *stack, const struct copy *copy)
{
	strlist_add_new(flags, link_flag(stack, copy->path));
	for_each (const char, stem, copy->component->links) {
		const char *path = str_fmt("%s/%s.so.%s", path_dir(copy->path), stem,
		                           str_or(str_after(copy->soname, ".so."), ""));

		if (fs_exists(stack->inventory->machine, path))
			strlist_add_new(flags, link_flag(stack, path));
	}
}

static struct strlist pinned_libraries(const struct stack *stack)
{
	struct strlist flags =
		STRLIST(stack->cudnn ? link_flag(stack, stack->cudnn->library->path) : NULL);

	for_each (const char, path, stack_pinned_parts(stack))
		list_add(&flags, link_flag(stack, path));
	for_each (struct copy, copy, stack->toolkit->copies)
		if (stack->pin && copy->component->pinned)
			list_add(&flags, link_flag(stack, copy->path));
	for_each (struct copy, copy, stack->compilers)
		if (stack->pin)
			list_add(&flags, link_flag(stack, copy->path));
	for_each (struct copy, copy, stack->required)
		add_component(&flags, stack, copy);
	return flags;
}

static void add_toolkit_libraries(struct strlist *flags, const struct stack *stack)
{
	for_each (struct copy, copy, stack->toolkit->copies)
		if (!copy->component->pinned &&
		    !copy_among(stack->required, copy->component->library))
			list_add(flags, link_flag(stack, copy->path));
}

/* The system's folder comes last. Without it, LD_LIBRARY_PATH would beat what lies there. */
static struct strlist rpath_dirs(const struct stack *stack)
{
	struct strlist dirs = { 0 };

	strlist_add_all(&dirs, stack->lib_dirs);
	if (stack->pin)
		strlist_add_all(&dirs, stack->system_lib_dirs);
	return dirs;
}

struct strlist stack_libs(const struct stack *stack)
{
	struct strlist flags = { 0 };

	/* pkgconf joins adjacent -Wl flags and loses their quoting, so a -L separates them. */
	for_each (const char, dir, rpath_dirs(stack))
		strlist_add_all(&flags,
		                STRLIST(str_fmt("-Wl,-rpath,%s", dir), str_fmt("-L%s", dir)));
	if (stack->pin && rpath_dirs(stack).count)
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

static struct strlist nvcc_cflags(const struct stack *stack, struct strlist include_dirs,
                                  struct arch_list arches)
{
	struct strlist flags = cflags(stack, include_dirs);

	add_arch_flags(&flags, arches);
	if (stack->needs_ccbin)
		strlist_add_all(&flags, STRLIST("-ccbin", stack->compiler->path));
	return flags;
}

/* A borrowed nvcc must read the runtime's headers of its own release, so those come before ours. */
struct strlist stack_nvcc_cflags(const struct stack *stack)
{
	const struct install *own = &stack->toolkit->install;
	const struct install *lender = &stack_build_toolkit(stack)->install;
	struct strlist dirs = { 0 };

	for_each (const char, dir, stack->include_dirs) {
		if (lender != own && strlist_has(own->include_dirs, dir))
			add_unless_default(stack->inventory->machine, &dirs, lender->include_dirs,
			                   stack->inventory->platform->include_dirs);
		strlist_add_new(&dirs, dir);
	}
	return nvcc_cflags(stack, dirs, stack->arches);
}

struct strlist view_nvcc_cflags(const struct view *view)
{
	return nvcc_cflags(view->stack, view->include_dirs, project_arches(view->stack));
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

	strlist_add_prefixed(&flags, "-L", rpath_dirs(stack));
	if (stack->pin && rpath_dirs(stack).count)
		add_for_linker(&flags, "--disable-new-dtags");
	for_each (const char, dir, rpath_dirs(stack))
		add_for_linker(&flags, str_fmt("-rpath=%s", dir));
	/* nvcc moves every -l to the end, so the pinned ones have to travel inside one -Xlinker. */
	if (stack->pin && pinned_libraries(stack).count)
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
			return fail(error,
			            "the path %s contains a word after '$' that the loader would "
			            "replace",
			            dir);
	return check_paths(stack->lib_dirs, ":,\n", "which an rpath cannot contain", error);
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
