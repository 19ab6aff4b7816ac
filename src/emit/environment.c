#include "emit/environment.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "emit/prefix.h"
#include "scan/gpu/target.h"
#include "scan/installs/install_variables.h"
#include "scan/python/python.h"

void assignments_add(struct assignment_list *list, const char *name, struct strlist values)
{
	if (values.count)
		list_add(list, MAKE(struct assignment, name, values));
}

void assignments_add_each(struct assignment_list *list, const char *names, const char *value)
{
	for_each (const char, name, strlist_split(names, " "))
		assignments_add(list, name, STRLIST(value));
}

/* Without a GPU, PyTorch and CMake's "native" both fail unless the architectures are listed. */
static void assign_arches(struct assignment_list *list, const struct stack *stack, bool as_defaults)
{
	const struct framework *framework = stack_framework(stack);

	if (as_defaults == stack->arch_is_assumed)
		assignments_add(list, "CUDAARCHS", cmake_arches(stack));
	if (framework && as_defaults != stack->inventory->target->gpus_are_given)
		assignments_add(list, framework->facts->arch_variable, framework_arches(stack));
}

struct assignment_list view_stack_variables(const struct view *view)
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
		assignments_add(&list, variable->name, STRLIST(values[variable->value]));
	assignments_add_each(&list, "CUDAHOSTCXX NVCC_CCBIN",
	                     stack->needs_ccbin ? stack->compiler->path : NULL);
	assign_arches(&list, stack, false);
	return list;
}

struct assignment_list view_variables(const struct view *view)
{
	struct assignment_list list = view_stack_variables(view);

	for_each (struct assignment, flags, view_flag_variables(view))
		assignments_add(&list, str_fmt(OUR_FLAGS, flags->name), flags->values);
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
		assignments_add(list, name, STRLIST(dirs.items[i]));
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
		assignments_add_each(&list, flag_variables[i].name,
		                     flags_for(view, &flag_variables[i], false));
	return list;
}

struct assignment_list view_flags_in_run(const struct view *view)
{
	const struct machine *machine = view->stack->inventory->machine;
	struct assignment_list list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(flag_variables); i++) {
		const struct flag_variable *variable = &flag_variables[i];
		bool is_hidden = variable->hidden_by && env_get_raw(machine, variable->hidden_by);

		list_add(&list,
		         MAKE(struct assignment, is_hidden ? variable->hidden_by : variable->name,
		              STRLIST(flags_for(view, variable, true))));
	}
	return list;
}

struct assignment_list view_cmake_paths(const struct view *view)
{
	const struct cudnn *cudnn = view->stack->cudnn;
	struct assignment_list list = { 0 };

	assignments_add_each(&list, "CUDAToolkit_ROOT CUDA_TOOLKIT_ROOT_DIR", view->root);
	assignments_add_each(&list, "CUDNN_ROOT CUDNN_ROOT_DIR CUDNN_PATH", view->cudnn_root);
	assignments_add_each(&list, "CUDNN_INCLUDE_DIR CUDNN_INCLUDE_PATH",
	                     view->cudnn_include_dir);
	assignments_add_each(&list, "CUDNN_LIBRARY CUDNN_LIBRARY_PATH CUDNN_LIBRARIES",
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
