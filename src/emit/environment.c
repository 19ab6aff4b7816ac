#include "emit/environment.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "emit/jobs.h"
#include "emit/prefix.h"
#include "scan/binary/identity.h"
#include "scan/gpu/target.h"
#include "scan/installs/install_variables.h"
#include "scan/installs/layout.h"
#include "scan/python/python.h"

#define SEARCH_PATHS                                                                               \
	"PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD "    \
	"LD_RUN_PATH CMAKE_PREFIX_PATH"

/* These record what cudacfg has set, so that a later run can tell it from the user's values. */
#define OUR_FLAGS "CUDACFG_%s"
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

static struct assignment_list stack_variables(const struct view *view)
{
	const struct stack *stack = view->stack;
	struct assignment_list list = { 0 };
	const char *values[] = {
		[SET_TO_ROOT] = view->root,
		[SET_TO_NVCC] = view->nvcc,
		[SET_TO_CUDNN_ROOT] = view->cudnn_root,
		[SET_TO_CUDNN_INCLUDE] = view->cudnn_include_dir,
		[SET_TO_CUDNN_LIB] = view->cudnn_lib_dir,
		[SET_TO_NCCL_ROOT] =
			stack_copy_of(stack, component_named("NCCL")) ? view->prefix : NULL,
	};

	for (const struct variable *variable = install_variables; variable->name; variable++)
		assign(&list, variable->name, STRLIST(values[variable->value]));
	assign_each(&list, "CUDAHOSTCXX NVCC_CCBIN",
	            stack->needs_ccbin ? stack->compiler->path : NULL);
	assign_arches(&list, stack, false);
	return list;
}

struct assignment_list view_variables(const struct view *view)
{
	struct assignment_list list = stack_variables(view);

	for_each (struct assignment, flags, view_flag_variables(view))
		assign(&list, str_fmt(OUR_FLAGS, flags->name), flags->values);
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

static const struct flag_variable {
	const char *name;
	const char *first;
	const char *include, *link, *rpath; /* what stands before each such folder, or NULL */
	bool has_no_rpath_in_run;
	const char *hidden_by; /* a variable that `run` extends instead, if the user has set it */
} flag_variables[] = {
	/*
	 * CMake leaves the folders of LIBRARY_PATH out of its commands, so a build that goes on in
	 * another shell needs the -L. ld forgets LD_RUN_PATH once a project gives an rpath.
	 * -Xlinker suits nvcc too.
	 */
	{ "LDFLAGS", .link = "-L", .rpath = "-Xlinker -rpath=" },
	/* Go's cache knows the flags but not the headers, so the flags name the stack. */
	{ "CGO_CPPFLAGS", "-DCUDACFG_@STACK@", .include = "-I" },
	{ "CGO_LDFLAGS", "-O2 -g", .link = "-L", .rpath = "-Xlinker -rpath=" }, /* Go's default */
	/* RUSTFLAGS would replace a project's flags. The rpath breaks a link for WebAssembly. */
	{ "CARGO_BUILD_RUSTFLAGS", .link = "-Lnative=", .rpath = "-Clink-arg=-Wl,-rpath=",
	  .has_no_rpath_in_run = true, .hidden_by = "RUSTFLAGS" },
};

/* NULL if a folder would need quotes, which the readers of these variables differ on. */
static const char *flags_for(const struct view *view, const struct flag_variable *variable,
                             bool in_run)
{
	struct strlist flags = { 0 };

	if (variable->first)
		list_add(&flags, str_replace(variable->first, "@STACK@", stack_id(view->stack)));
	if (variable->include)
		strlist_add_prefixed(&flags, variable->include, view->include_dirs);
	if (variable->link)
		strlist_add_prefixed(&flags, variable->link, view->link_dirs);
	if (variable->rpath && !(in_run && variable->has_no_rpath_in_run))
		strlist_add_prefixed(&flags, variable->rpath, view->stack->lib_dirs);

	const char *dirs =
		str_fmt("/%s%s%s", strlist_join(view->include_dirs, ""),
	                strlist_join(view->link_dirs, ""), strlist_join(view->stack->lib_dirs, ""));

	return flags.count && shell_quote(dirs) == dirs && !strchr(dirs, ',')
	               ? strlist_join(flags, " ")
	               : NULL;
}

const char *view_ldflags(const struct view *view)
{
	return flags_for(view, &flag_variables[0], false);
}

struct assignment_list view_flag_variables(const struct view *view)
{
	struct assignment_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(flag_variables); i++)
		assign_each(&list, flag_variables[i].name,
		            flags_for(view, &flag_variables[i], false));
	return list;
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
static const char *python_dir_to_keep_first(const struct view *view, const char *named_dir)
{
	struct machine *machine = view->stack->inventory->machine;
	const char *python =
		named_dir ? view->stack->inventory->python->executable
			  : str_or(fs_which(machine, "python"), fs_which(machine, "python3"));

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
		is_path ? STRLIST(view->pip_dir, python_dir_to_keep_first(view, python_dir))
			: (struct strlist){ 0 };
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

/* NULL if the variable is unset, or holds what cudacfg guessed earlier. */
static const char *users_value(const struct machine *machine, const char *name)
{
	const char *value = env_get(machine, name);

	return str_eq(value, env_get(machine, str_fmt(OUR_GUESS, name))) ? NULL : value;
}

static void guess(struct assignment_list *list, const struct machine *machine, const char *name,
                  struct strlist values)
{
	if (users_value(machine, name))
		return;
	assign(list, name, values);
	assign(list, str_fmt(OUR_GUESS, name), values);
}

static void assign_defaults(struct assignment_list *list, const struct view *view)
{
	struct machine *machine = view->stack->inventory->machine;

	for_each (struct assignment, assignment, view_defaults(view))
		guess(list, machine, assignment->name, assignment->values);
	if (users_value(machine, "MAX_JOBS"))
		return;

	int jobs = jobs_that_fit(machine, str_to_int(users_value(machine, "NVCC_THREADS")));

	guess(list, machine, "MAX_JOBS", STRLIST(str_fmt("%d", jobs)));
	/* Given MAX_JOBS, flash-attention no longer allows for the four threads of each job. */
	guess(list, machine, "NVCC_THREADS", STRLIST("1"));
}

/* What `go env -w` has stored for the variable, and a value in the environment would hide. */
static const char *go_setting(struct machine *machine, const char *name)
{
	const char *path = str_or(env_get(machine, "GOENV"),
	                          env_path_below(machine, "XDG_CONFIG_HOME", ".config", "go/env"));

	for_each (const char, line, fs_read_lines(machine, str_starts(name, "CGO_") ? path : NULL))
		if (str_starts(line, str_fmt("%s=", name)))
			return str_after(line, "=");
	return NULL;
}

/* Our flags come first, in place of those of an earlier stack. */
static void assign_flags(struct assignment_list *list, struct machine *machine, const char *name,
                         const char *ours)
{
	const char *earlier = env_get(machine, str_fmt(OUR_FLAGS, name));
	const char *theirs = str_or(env_get(machine, name), "");

	if (!earlier && !ours)
		return;
	theirs = str_trim(earlier ? str_replace(theirs, earlier, "") : theirs);
	assign_each(list, name,
	            strlist_join(STRLIST(ours, *theirs ? theirs : go_setting(machine, name)), " "));
	assign_each(list, str_fmt(OUR_FLAGS, name), ours);
}

/* Unlike PIP_PYTHON and UV_PYTHON, VIRTUAL_ENV yields when a script activates another venv. */
static void assign_python(struct assignment_list *list, struct machine *machine,
                          const struct python *python)
{
	assign_each(list, "CUDACFG_RUN_PYTHON", python->executable);
	if (fs_exists(machine, path_join(python->prefix, "pyvenv.cfg")))
		assign_each(list, "VIRTUAL_ENV", python->prefix);
	else
		assign_each(list, "UV_PYTHON", python->executable);
}

static struct assignment_list assignments_for(const struct view *view, const char *python_dir)
{
	struct machine *machine = view->stack->inventory->machine;
	struct assignment_list list = stack_variables(view);
	struct assignment_list ours = view_search_paths(view);

	assign_defaults(&list, view);
	for (size_t i = 0; i < ARRAY_SIZE(flag_variables); i++) {
		const struct flag_variable *variable = &flag_variables[i];
		bool is_hidden = variable->hidden_by && env_get_raw(machine, variable->hidden_by);

		assign_flags(&list, machine, is_hidden ? variable->hidden_by : variable->name,
		             flags_for(view, variable, true));
	}
	if (view->python)
		assign_python(&list, machine, view->python);
	for_each (const char, name, strlist_split(SEARCH_PATHS, " "))
		assign(&list, name, STRLIST(cleaned_path(view, ours, name, python_dir)));
	return list;
}

static bool holds_other_install(const struct view *view, const char *dir)
{
	const struct stack *stack = view->stack;
	struct machine *machine = stack->inventory->machine;
	const struct copy *nccl = stack_copy_of(stack, component_named("NCCL"));

	return conflicts(stack, "CPATH", dir) || conflicts(stack, "LIBRARY_PATH", dir) ||
	       holds_other(machine, dir, stack_build_toolkit(stack)->nvcc) ||
	       (nccl &&
	        (holds_other(machine, dir, nccl->path) || holds_other(machine, dir, nccl->header)));
}

/* The value may be a root or a folder in it, a list of those, or -I and -L flags. */
static bool leads_to_other_install(const struct view *view, const char *value)
{
	for_each (const char, entry, strlist_split(value, str_starts(value, "-") ? " " : ":;"))
		for_each (const char, part, STRLIST(".", "include", "lib64", "lib"))
			if (holds_other_install(
				    view,
				    path_join(str_matches(entry, "-[IL]*") ? entry + 2 : entry,
			                      part)))
				return true;
	return false;
}

/* The variables of which the user's value is not passed on, even if we have none. */
static struct strlist withheld_variables(const struct view *view)
{
	struct machine *machine = view->stack->inventory->machine;
	struct strlist names = strlist_split(SEARCH_PATHS, " ");

	for (const struct variable *variable = install_variables; variable->name; variable++)
		if (variable->reach == REACH_VARIABLE ||
		    (variable->reach == REACH_FOUND &&
		     leads_to_other_install(view, env_get(machine, variable->name))))
			list_add(&names, variable->name);
	if (view->python)
		strlist_add_all(&names, STRLIST("VIRTUAL_ENV", "PIP_PYTHON", "UV_PYTHON",
		                                "UV_SYSTEM_PYTHON"));
	return names;
}

struct strlist view_environment(const struct view *view, const char *python_dir)
{
	struct strlist environment = { 0 };
	struct strlist replaced = withheld_variables(view);

	for_each (struct assignment, assignment, assignments_for(view, python_dir)) {
		list_add(&environment,
		         str_fmt("%s=%s", assignment->name, strlist_join(assignment->values, ";")));
		list_add(&replaced, assignment->name);
	}
	for_each (const char, entry, view->stack->inventory->machine->environment)
		if (!strlist_has(replaced, str_until(entry, "=")))
			list_add(&environment, entry);
	return environment;
}
