#include "emit/environment.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/identity.h"
#include "scan/layout.h"
#include "scan/variables.h"

static void assign(struct assignment_list *list, const char *name, struct strlist values)
{
	struct assignment *assignment = NEW(struct assignment);

	*assignment = (struct assignment){ name, values };
	if (values.count)
		list_add(list, assignment);
}

struct assignment_list stack_variables(const struct stack *stack)
{
	const struct install *cudnn = &stack->cudnn->install;
	const char *ccbin = stack->needs_ccbin ? stack->compiler->path : NULL;
	struct assignment_list list = { 0 };

	for_each (const char, name,
	          STRLIST("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"))
		assign(&list, name, STRLIST(stack->toolkit->install.root));
	for_each (const char, name, STRLIST("CUDNN_ROOT", "CUDNN_HOME", "CUDNN_PATH"))
		assign(&list, name, STRLIST(cudnn->root));
	assign(&list, "CUDNN_INCLUDE_DIR", cudnn->include_dirs);
	assign(&list, "CUDNN_LIB_DIR", cudnn->lib_dirs);
	assign(&list, "CUDACXX", STRLIST(stack->toolkit->nvcc));
	assign(&list, "CUDAHOSTCXX", STRLIST(ccbin));
	assign(&list, "NVCC_CCBIN", STRLIST(ccbin));
	if (!stack->arch_is_assumed)
		assign(&list, "CUDAARCHS", arch_names(stack->arches, ""));
	return list;
}

static void prepend_all(struct assignment_list *list, const char *name, struct strlist dirs)
{
	for (size_t i = dirs.count; i--;)
		assign(list, name, STRLIST(dirs.items[i]));
}

struct assignment_list stack_search_paths(const struct stack *stack)
{
	const char *nvcc = stack->toolkit->nvcc;
	struct assignment_list list = { 0 };

	if (nvcc && !str_eq(stack->toolkit->install.root, "/usr"))
		prepend_all(&list, "PATH", STRLIST(path_dir(nvcc)));
	prepend_all(&list, "CPATH", stack->include_dirs);
	prepend_all(&list, "LIBRARY_PATH", stack->lib_dirs);
	prepend_all(&list, "LD_LIBRARY_PATH", stack->lib_dirs);
	return list;
}

static bool is_foreign_library(const struct stack *stack, const char *path)
{
	const struct inventory *inventory = stack->inventory;
	const struct component *component = component_of(path);

	if (is_library_of(path, "libcudnn"))
		return inventory_cudnn_of(inventory, path) != stack->cudnn;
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

static bool conflicts(const struct stack *stack, const char *variable, const char *entry)
{
	struct machine *machine = stack->inventory->machine;

	if (str_eq(variable, "LD_PRELOAD"))
		return is_foreign_library(stack, entry);
	if (str_ends(variable, "LIBRARY_PATH"))
		return conflicts_as_library_dir(stack, fs_absolute(machine, entry),
		                                str_starts(variable, "LD_"));
	if (!str_eq(variable, "PATH"))
		return holds_other(machine, entry, stack->cudnn->header) ||
		       holds_other(machine, entry, stack->toolkit->header);

	/* A folder such as /usr/bin or a conda environment's holds much else, and stays. */
	for_each (struct toolkit, toolkit, stack->inventory->toolkits)
		if (toolkit != stack->toolkit && toolkit->nvcc &&
		    fs_same(machine, entry, path_dir(toolkit->nvcc)))
			return !toolkit->install.in_environment &&
			       !str_matches(toolkit->install.root, "/usr|/usr/local");
	return false;
}

/* An environment's bin may hold a python too, which must not displace the user's. */
static const char *python_dir_to_keep_first(const struct stack *stack)
{
	struct machine *machine = stack->inventory->machine;
	const char *nvcc = stack->toolkit->nvcc;
	const char *python = str_or(fs_which(machine, "python"), fs_which(machine, "python3"));

	if (!nvcc || !python || !fs_exists(machine, path_join(path_dir(nvcc), path_name(python))) ||
	    fs_exists(machine, path_join(path_dir(python), "nvcc")))
		return NULL;
	return path_dir(python);
}

static const char *cleaned_path(const struct stack *stack, const char *variable)
{
	struct assignment_list ours = stack_search_paths(stack);
	struct strlist entries =
		STRLIST(str_eq(variable, "PATH") ? python_dir_to_keep_first(stack) : NULL);
	const char *old = env_get(stack->inventory->machine, variable);

	for (size_t i = ours.count; i--;)
		if (str_eq(ours.items[i]->name, variable))
			strlist_add_all_new(&entries, ours.items[i]->values);
	if (!old && str_eq(variable, "PATH"))
		old = "/usr/bin:/bin";
	for_each (const char, entry, path_list_split(variable, old))
		if (!conflicts(stack, variable, entry))
			strlist_add_new(&entries, entry);
	return entries.count ? strlist_join(entries, ":") : NULL;
}

struct strlist stack_environment(const struct stack *stack)
{
	struct strlist environment = { 0 };
	struct strlist replaced = STRLIST("PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
	                                  "LIBRARY_PATH", "LD_LIBRARY_PATH", "LD_PRELOAD");

	for_each (const char, name, replaced) {
		const char *value = cleaned_path(stack, name);

		if (value)
			list_add(&environment, str_fmt("%s=%s", name, value));
	}
	for_each (struct assignment, assignment, stack_variables(stack)) {
		list_add(&environment,
		         str_fmt("%s=%s", assignment->name, strlist_join(assignment->values, ";")));
		list_add(&replaced, assignment->name);
	}
	for (const struct variable *variable = install_variables; variable->name; variable++)
		if (variable->reach == REACH_VARIABLE)
			list_add(&replaced, variable->name);
	for_each (const char, entry, stack->inventory->machine->environment)
		if (!strlist_has(replaced, str_ndup(entry, strcspn(entry, "="))))
			list_add(&environment, entry);
	return environment;
}
