#include "emit/run_environment.h"

#include "base/path.h"
#include "emit/environment.h"
#include "emit/jobs.h"
#include "emit/prefix.h"
#include "scan/binary/identity.h"
#include "scan/installs/install_variables.h"
#include "scan/installs/layout.h"
#include "scan/python/python.h"

#define SEARCH_PATHS                                                                               \
	"PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD "    \
	"LD_RUN_PATH CMAKE_PREFIX_PATH"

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
	assignments_add(list, name, values);
	assignments_add(list, str_fmt(OUR_GUESS, name), values);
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
	assignments_add_each(
		list, name,
		strlist_join(STRLIST(ours, *theirs ? theirs : go_setting(machine, name)), " "));
	assignments_add_each(list, str_fmt(OUR_FLAGS, name), ours);
}

/* Unlike PIP_PYTHON and UV_PYTHON, VIRTUAL_ENV yields when a script activates another venv. */
static void assign_python(struct assignment_list *list, struct machine *machine,
                          const struct python *python)
{
	assignments_add_each(list, "CUDACFG_RUN_PYTHON", python->executable);
	if (fs_exists(machine, path_join(python->prefix, "pyvenv.cfg")))
		assignments_add_each(list, "VIRTUAL_ENV", python->prefix);
	else
		assignments_add_each(list, "UV_PYTHON", python->executable);
}

static struct assignment_list assignments_for(const struct view *view, const char *python_dir)
{
	struct machine *machine = view->stack->inventory->machine;
	struct assignment_list list = view_stack_variables(view);
	struct assignment_list ours = view_search_paths(view);

	assign_defaults(&list, view);
	for_each (struct assignment, flags, view_flags_in_run(view))
		assign_flags(&list, machine, flags->name, strlist_first(flags->values));
	if (view->python)
		assign_python(&list, machine, view->python);
	for_each (const char, name, strlist_split(SEARCH_PATHS, " "))
		assignments_add(&list, name, STRLIST(cleaned_path(view, ours, name, python_dir)));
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
