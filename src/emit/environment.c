#include "emit/environment.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "emit/prefix.h"
#include "scan/binary/identity.h"
#include "scan/gpu/target.h"
#include "scan/installs/install_variables.h"
#include "scan/installs/layout.h"

#define SEARCH_PATHS                                                                               \
	"PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD "    \
	"LD_RUN_PATH CMAKE_PREFIX_PATH"

/* These record what cudacfg has set, so that a later run can tell it from the user's values. */
#define OUR_LDFLAGS "CUDACFG_LDFLAGS"
#define OUR_GUESS "CUDACFG_GUESSED_%s"

static void assign(struct assignment_list *list, const char *name, struct strlist values)
{
	if (values.count)
		list_add(list, MAKE(struct assignment, name, values));
}

static void assign_each(struct assignment_list *list, const char *names, const char *value)
{
	for_each (const char, name, strlist_split(names, " "))
		assign(list, name, STRLIST(value));
}

/* Without a GPU, PyTorch and CMake's "native" both fail unless the architectures are listed. */
static void assign_arches(struct assignment_list *list, const struct stack *stack, bool as_defaults)
{
	const struct framework *framework = stack_framework(stack);

	if (as_defaults == stack->arch_is_assumed)
		assign(list, "CUDAARCHS", cmake_arches(stack));
	if (framework && as_defaults != stack->inventory->target->gpus_are_given)
		assign(list, framework->facts->arch_variable, framework_arches(stack));
}

struct assignment_list view_variables(const struct view *view)
{
	const struct stack *stack = view->stack;
	struct assignment_list list = { 0 };

	assign_each(&list, "CUDA_HOME CUDA_PATH CUDA_ROOT CUDAToolkit_ROOT CUDA_TOOLKIT_ROOT_DIR",
	            view->root);
	assign_each(&list, "CUDNN_ROOT CUDNN_ROOT_DIR CUDNN_HOME CUDNN_PATH", view->cudnn_root);
	assign_each(&list, "CUDNN_INCLUDE_DIR CUDNN_INCLUDE_PATH", view->cudnn_include_dir);
	assign_each(&list, "CUDNN_LIB_DIR CUDNN_LIBRARY_PATH", view->cudnn_lib_dir);
	if (view->prefix && stack_copy_of(stack, component_named("NCCL")))
		assign_each(&list, "NCCL_HOME NCCL_ROOT", view->prefix);
	assign_each(&list, "CUDACXX", view->nvcc);
	assign_each(&list, "CUDAHOSTCXX NVCC_CCBIN",
	            stack->needs_ccbin ? stack->compiler->path : NULL);
	assign_arches(&list, stack, false);
	assign_each(&list, OUR_LDFLAGS, view_ldflags(view));
	return list;
}

struct assignment_list view_defaults(const struct view *view)
{
	struct assignment_list list = { 0 };

	assign_arches(&list, view->stack, true);
	return list;
}

static void prepend_all(struct assignment_list *list, const char *name, struct strlist dirs)
{
	for (size_t i = dirs.count; i--;)
		assign(list, name, STRLIST(dirs.items[i]));
}

/* An rpath always names the real folders, so that no program depends on the prefix. */
struct assignment_list view_search_paths(const struct view *view)
{
	struct assignment_list list = { 0 };

	if (view->nvcc && !str_eq(view->root, "/usr"))
		prepend_all(&list, "PATH", STRLIST(path_dir(view->nvcc)));
	prepend_all(&list, "CPATH", view->include_dirs);
	prepend_all(&list, "LIBRARY_PATH", view->link_dirs);
	prepend_all(&list, "LD_LIBRARY_PATH", prefix_loader_dirs(view->stack, view->prefix));
	prepend_all(&list, "LD_RUN_PATH", view->stack->lib_dirs);
	prepend_all(&list, "CMAKE_PREFIX_PATH", STRLIST(view_sole_folder(view)));
	return list;
}

/*
 * CMake leaves the folders of LIBRARY_PATH out of its commands, so a build that goes on in another
 * shell needs the -L. ld forgets LD_RUN_PATH once a project gives an rpath. -Xlinker suits nvcc
 * too.
 */
const char *view_ldflags(const struct view *view)
{
	struct strlist flags = { 0 };

	strlist_add_prefixed(&flags, "-L", view->link_dirs);
	for_each (const char, dir, view->stack->lib_dirs)
		strlist_add_all(&flags, STRLIST("-Xlinker", str_fmt("-rpath=%s", dir)));

	const char *line = strlist_join(flags, " ");

	return flags.count && str_eq(line, shell_join(flags)) && !strchr(line, ',') ? line : NULL;
}

struct assignment_list view_cmake_paths(const struct view *view)
{
	const struct cudnn *cudnn = view->stack->cudnn;
	struct assignment_list list = { 0 };

	assign_each(&list, "CUDAToolkit_ROOT CUDA_TOOLKIT_ROOT_DIR", view->root);
	assign_each(&list, "CUDNN_ROOT CUDNN_ROOT_DIR CUDNN_PATH", view->cudnn_root);
	assign_each(&list, "CUDNN_INCLUDE_DIR CUDNN_INCLUDE_PATH", view->cudnn_include_dir);
	assign_each(&list, "CUDNN_LIBRARY CUDNN_LIBRARY_PATH CUDNN_LIBRARIES",
	            cudnn ? cudnn->library->path : NULL);
	return list;
}

/* CMake copies flags into its build files as they are, so those cannot hold every path. */
static struct strlist if_safe_in_build_files(struct strlist flags)
{
	return strpbrk(strlist_join(flags, " "), "$`\"\\") ? (struct strlist){ 0 } : flags;
}

struct strlist view_include_flags(const struct view *view)
{
	struct strlist flags = { 0 };

	strlist_add_prefixed(&flags, "-I", view->include_dirs);
	return if_safe_in_build_files(flags);
}

struct strlist view_link_flags(const struct view *view)
{
	struct strlist flags = { 0 };

	strlist_add_prefixed(&flags, "-L", view->link_dirs);
	strlist_add_prefixed(&flags, "-Wl,-rpath,", view->stack->lib_dirs);
	return if_safe_in_build_files(flags);
}

static bool is_foreign_library(const struct stack *stack, const char *path)
{
	const struct inventory *inventory = stack->inventory;
	const struct component *component = component_of(path);

	if (is_library_of(path, "libcudnn"))
		return stack->cudnn && inventory_cudnn_of(inventory, path) != stack->cudnn;
	return component && component->in_stack &&
	       inventory_toolkit_of(inventory, path) != stack->toolkit;
}

/* The driver's stub does harm at run time only. */
static bool conflicts_as_library_dir(const struct stack *stack, const char *dir, bool at_run_time)
{
	struct machine *machine = stack->inventory->machine;

	if (is_stub_dir(dir))
		return at_run_time;
	for_each (const char, name, library_names(machine, dir))
		if (is_foreign_library(stack, path_join(dir, name)))
			return true;
	return false;
}

static bool holds_other(struct machine *machine, const char *dir, const char *ours)
{
	const char *path = ours ? path_join(dir, path_name(ours)) : NULL;

	return fs_exists(machine, path) && !fs_same(machine, path, ours);
}

/* This stack's own prefix is put back in front afterwards. */
static bool is_in_a_prefix(struct machine *machine, const char *path)
{
	for (int depth = 0; depth < 3 && str_starts(path, "/"); depth++, path = path_dir(path))
		if (is_prefix_of_links(machine, path))
			return true;
	return false;
}

static bool conflicts(const struct stack *stack, const char *variable, const char *entry)
{
	struct machine *machine = stack->inventory->machine;

	if (str_eq(variable, "LD_PRELOAD"))
		return is_foreign_library(stack, entry);
	if (is_in_a_prefix(machine, entry))
		return true;
	if (str_matches(variable, "*LIBRARY_PATH|LD_RUN_PATH"))
		return conflicts_as_library_dir(stack, fs_absolute(machine, entry),
		                                str_starts(variable, "LD_"));
	if (str_eq(variable, "CMAKE_PREFIX_PATH"))
		return false;
	if (!str_eq(variable, "PATH"))
		return (stack->cudnn && holds_other(machine, entry, stack->cudnn->header)) ||
		       holds_other(machine, entry, stack->toolkit->header);

	/* A folder such as /usr/bin or a conda environment's holds much else, and stays. */
	for_each (struct toolkit, toolkit, stack->inventory->toolkits)
		if (toolkit != stack->toolkit && toolkit != stack->nvcc_from && toolkit->nvcc &&
		    fs_same(machine, entry, path_dir(toolkit->nvcc)))
			return !toolkit->install.in_environment &&
			       !str_matches(toolkit->install.root, "/usr|/usr/local");
	return false;
}

/* An environment's bin may hold a python too, which must not displace the user's. */
static const char *python_dir_to_keep_first(const struct view *view)
{
	struct machine *machine = view->stack->inventory->machine;
	const char *python = str_or(fs_which(machine, "python"), fs_which(machine, "python3"));

	if (!view->nvcc || !python ||
	    !fs_exists(machine, path_join(path_dir(view->nvcc), path_name(python))) ||
	    fs_exists(machine, path_join(path_dir(python), "nvcc")))
		return NULL;
	return path_dir(python);
}

static const char *cleaned_path(const struct view *view, struct assignment_list ours,
                                const char *variable, const char *python_dir)
{
	bool is_path = str_eq(variable, "PATH");
	struct strlist entries =
		STRLIST(is_path && !python_dir ? python_dir_to_keep_first(view) : NULL);
	const char *old = env_get(view->stack->inventory->machine, variable);

	for (size_t i = ours.count; i--;)
		if (str_eq(ours.items[i]->name, variable))
			strlist_add_all_new(&entries, ours.items[i]->values);
	if (is_path) {
		strlist_add_new(&entries, python_dir);
		old = str_or(old, "/usr/bin:/bin");
	}
	for_each (const char, entry, path_list_split(variable, old))
		if (!conflicts(view->stack, variable, entry))
			strlist_add_new(&entries, entry);
	return entries.count ? strlist_join(entries, ":") : NULL;
}

static void assign_defaults(struct assignment_list *list, const struct view *view)
{
	const struct machine *machine = view->stack->inventory->machine;

	for_each (struct assignment, assignment, view_defaults(view)) {
		const char *guess = str_fmt(OUR_GUESS, assignment->name);
		const char *old = env_get(machine, assignment->name);

		if (old && !str_eq(old, env_get(machine, guess)))
			continue;
		list_add(list, assignment);
		assign(list, guess, assignment->values);
	}
}

static const char *cleaned_ldflags(const struct view *view)
{
	const struct machine *machine = view->stack->inventory->machine;
	const char *earlier = env_get(machine, OUR_LDFLAGS);
	const char *theirs = str_or(env_get(machine, "LDFLAGS"), "");

	theirs = str_trim(earlier ? str_replace(theirs, earlier, "") : theirs);
	if (!earlier && !view_ldflags(view))
		return NULL;
	return strlist_join(STRLIST(view_ldflags(view), *theirs ? theirs : NULL), " ");
}

static struct assignment_list assignments_for(const struct view *view, const char *python_dir)
{
	struct assignment_list list = view_variables(view);
	struct assignment_list ours = view_search_paths(view);

	assign_defaults(&list, view);
	assign(&list, "LDFLAGS", STRLIST(cleaned_ldflags(view)));
	for_each (const char, name, strlist_split(SEARCH_PATHS, " "))
		assign(&list, name, STRLIST(cleaned_path(view, ours, name, python_dir)));
	return list;
}

struct strlist view_environment(const struct view *view, const char *python_dir)
{
	struct machine *machine = view->stack->inventory->machine;
	struct strlist environment = { 0 };
	struct strlist replaced = strlist_split(SEARCH_PATHS, " ");

	for_each (struct assignment, assignment, assignments_for(view, python_dir)) {
		list_add(&environment,
		         str_fmt("%s=%s", assignment->name, strlist_join(assignment->values, ";")));
		list_add(&replaced, assignment->name);
	}
	for (const struct variable *variable = install_variables; variable->name; variable++)
		if (variable->reach == REACH_VARIABLE)
			list_add(&replaced, variable->name);
	for_each (const char, entry, machine->environment)
		if (!strlist_has(replaced, str_until(entry, "=")) &&
		    !(str_matches(entry, "CUDACXX=*|CUDNN_*|NCCL_HOME=*|NCCL_ROOT=*") &&
		      is_in_a_prefix(machine, str_after(entry, "="))))
			list_add(&environment, entry);
	return environment;
}
