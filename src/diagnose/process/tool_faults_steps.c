/* The part of tool_faults.h that gets a package a tool that serves, and leads the package to it. */
#include "diagnose/process/tool_faults.h"

#include "base/path.h"
#include "base/text.h"
#include "remedy/package_names.h"

static bool serves(const struct tool_use *use, const char *path)
{
	return path && !tool_fault_of(use, path).id;
}

/* The packages of one framework share a variable, so all of them keep to its CUDA major. */
static bool serves_without(const struct tool_use *use, const char *variable)
{
	struct tool_search search = use->search;

	search.without = variable;

	const char *path = tool_find(&search, use->need->places).path;

	return serves(use, path) &&
	       !(use->user->after &&
	         version_differs(tool_release(&search, path), use->exam->cuda, 1));
}

/* The place by which a user leads the search: the first variable for a toolkit, or else any. */
static const char *steering_place(const struct tool_use *use)
{
	const char *any = NULL;

	for_each (const char, place, places_in_full(use->need->places)) {
		if (!place_variable(place) || str_eq(place_variable(place), "CONDA_PREFIX"))
			continue;
		if (str_ends(place, "/"))
			return place;
		any = str_or(any, place);
	}
	return any;
}

static const char *with_option(const char *words, const char *option, const char *value)
{
	struct strlist kept = { 0 };

	for_each (const char, word, strlist_split(words, " \t\n"))
		if (!str_starts(word, option))
			list_add(&kept, word);
	list_add(&kept, str_fmt("%s%s", option, value));
	return strlist_join(kept, " ");
}

static struct step *step_to_root(const struct tool_use *use, const char *root)
{
	struct machine *machine = use->search.inventory->machine;
	const char *place = steering_place(use);
	const char *variable = place_variable(place);
	const char *file = path_join(root, use->search.tool->file);

	if (str_eq(variable, "PATH"))
		return step_add_path(machine, variable, STRLIST(path_dir(file)));
	if (place_option(place))
		return step_set_variable(variable, with_option(env_get(machine, variable),
		                                               place_option(place), root));
	return step_set_variable(variable, str_ends(place, "/") ? root : file);
}

/* A variable that names the file itself would still win over one that names a toolkit. */
static struct step_list steps_to_root(const struct tool_use *use, const char *root)
{
	const char *first = strlist_first(places_in_full(use->need->places));
	const char *variable = str_ends(first, "/") ? NULL : place_variable(first);
	bool is_in_way = variable && !str_eq(first, steering_place(use)) &&
	                 env_get(use->search.inventory->machine, variable);

	return STEPS(is_in_way ? step_set_variable(variable, NULL) : NULL, step_to_root(use, root));
}

/* A folder of wheels that the package would come to, if nothing stood before it. */
static const char *wheel_that_serves(const struct tool_use *use)
{
	for_each (const char, place, places_in_full(use->need->places)) {
		const char *path = str_matches(place, "*site/*/")
		                           ? tool_find(&use->search, STRLIST(place)).path
		                           : NULL;

		if (serves(use, path))
			return path_without_tail(path_dir(path), path_dir(use->search.tool->file));
	}
	return NULL;
}

/* Of the package's own CUDA major, if it has one. */
static const char *toolkit_that_serves(const struct tool_use *use)
{
	struct machine *machine = use->search.inventory->machine;

	for_each (struct toolkit, toolkit, use->search.inventory->toolkits) {
		const char *root = toolkit->install.root;

		if (install_is_offered(&toolkit->install) &&
		    !version_differs(toolkit->install.version, use->exam->cuda, 1) &&
		    serves(use, strlist_first(fs_glob(machine, root, use->search.tool->file))))
			return root;
	}
	return NULL;
}

/* Many packages state only a major. The wheels that they load then tell the rest. */
static struct version own_release(const struct tool_use *use)
{
	struct version own = use->exam->cuda;

	for_each (const char, name, STRLIST("cudart", "NVRTC")) {
		const char *wheel = component_wheel(component_named(name), own);

		if (wheel)
			own = wheel_refine(own, use->search.python->packages,
			                   str_replace(wheel, "-", "_"));
	}
	return version_first(own, 2);
}

/* The package's own CUDA if that serves, or else the newest of its major; unknown if none does. */
static struct version release_to_install(const struct tool_use *use)
{
	struct version own = own_release(use);
	struct version newest = cuda_for_target(
		use->exam->inventory->target,
		(struct stack_wish){ version_text(version_first(own, 1)), .no_cudnn = true });

	if (use->least.count)
		return use->least;
	if (own.count == 2 && !tool_release_fault(use, own).id)
		return own;
	return tool_release_fault(use, newest).id ? (struct version){ 0 } : newest;
}

static struct step_list steps_for_cure(const struct tool_use *use)
{
	const struct inventory *inventory = use->search.inventory;
	const struct installer *installer =
		installer_of_python(inventory->machine, use->search.python, use->package);
	struct version cuda =
		cuda_for_target(inventory->target, (struct stack_wish){ .no_cudnn = true });
	const char *major = version_label(version_first(cuda, 1));

	if (!cuda_build_packages(cuda).conda.count)
		return advice_stack(inventory,
		                    (struct stack_wish){ .needs_nvcc = true, .no_cudnn = true });
	return STEPS(step_for_packages(
		STEP_INSTALL, installer,
		installer->kind == INSTALLER_CONDA
			? STRLIST(name_in_requirement(use->user->cure), conda_cuda_pin(cuda))
			: STRLIST(str_replace(use->user->cure, "X", major))));
}

static struct step_list steps_to_advise(const struct tool_use *use)
{
	return STEPS(step_advise("install a release of %s, and a %s for it, that suit %s",
	                         use->user->name, use->need->tool,
	                         target_label(use->exam->inventory->target)));
}

/* Neither wheels nor conda have the layout that a package builds in, but a prefix of links does. */
static struct step_list steps_to_prefix(const struct tool_use *use,
                                        const struct framework *framework)
{
	const char *environment = use->search.python->prefix;
	const char *prefix = path_join(environment, "cuda.prefix");
	struct step_list steps = { 0 };
	struct tool_use in_prefix = *use;
	struct tool_need need = *use->need;

	need.links_from = NULL;
	in_prefix.need = &need;
	if (tool_release_fault(use, version_first(framework->cuda, 2)).id)
		return steps_to_advise(use);
	if (!toolkit_that_serves(&in_prefix))
		steps = advice_nvcc_for(use->search.inventory, framework);
	list_add(&steps, step_write_file(prefix, shell_join(STRLIST("cudacfg", "write", "--format",
	                                                            "prefix", "--python",
	                                                            environment, prefix))));
	steps_add_all(&steps, steps_to_root(use, prefix));
	return steps;
}

static struct strlist packages_with_tool(const struct tool_use *use,
                                         const struct installer *installer, struct version cuda)
{
	const char *name = use->search.tool->component;
	const struct component *component = name ? component_named(name) : NULL;
	const char *wheel = component ? component_wheel(component, cuda) : NULL;

	if (!component || installer->kind == INSTALLER_CONDA)
		return use->least.count && component
		               ? STRLIST(component->conda, conda_cuda_pin(cuda))
		               : build_packages(installer, cuda);
	return STRLIST(wheel ? package_with_spec(installer, wheel, version_text(cuda)) : NULL);
}

/* The folder in which the packages put the tool. */
static const char *root_after_install(const struct tool_use *use, const struct installer *installer,
                                      struct version cuda)
{
	const char *name = str_or(use->search.tool->component, "NVVM");
	const char *dir = component_wheel_dir(component_named(name), cuda);
	struct strlist parts = strlist_split(dir, "/");

	if (installer->kind == INSTALLER_CONDA)
		return installer->environment;
	return str_fmt("%s/%s/%s", use->package->root, parts.items[0], parts.items[1]);
}

static struct step_list steps_to_install(const struct tool_use *use, const struct tool_found *found,
                                         struct version cuda)
{
	struct machine *machine = use->search.inventory->machine;
	const struct installer *installer =
		installer_of_python(machine, use->search.python, use->package);
	bool is_nvcc = str_eq(use->need->tool, "nvcc");

	if (is_nvcc && installer->kind != INSTALLER_CONDA)
		installer =
			installer_for_new_conda(machine, str_fmt("nvcc-%s", version_text(cuda)));
	if (!offers_to_build(installer, cuda, is_nvcc))
		return STEPS(step_advise("install the toolkit of CUDA %s from NVIDIA",
		                         version_text(cuda)));

	const char *root = root_after_install(use, installer, cuda);
	bool is_found_there = found->path ? path_within(found->path, root)
	                                  : !found->variable && !installer->is_new;
	struct step_list steps = STEPS(step_for_packages(STEP_INSTALL, installer,
	                                                 packages_with_tool(use, installer, cuda)));

	if (!is_found_there && steering_place(use))
		steps_add_all(&steps, steps_to_root(use, root));
	return steps;
}

/* An installer does nothing for a package that it has on record. */
static const char *lost_file(const struct tool_use *use, const struct tool_found *found)
{
	const char *file = str_replace(use->search.tool->file, "*.bc", ".10.bc");

	for_each (const char, root, found->tried)
		if (path_within(root, use->search.python->prefix) &&
		    owner_of(use->search.inventory->machine, path_join(root, file)))
			return path_join(root, file);
	return NULL;
}

static bool looks_in_wheels(const struct tool_use *use)
{
	for_each (const char, place, places_in_full(use->need->places))
		if (str_matches(place, "*site/nvidia/*|pathfinder"))
			return true;
	return false;
}

/* A wheel is better than a toolkit elsewhere, since it stays with the environment. */
static struct step_list steps_to_another(const struct tool_use *use, const struct tool_found *found)
{
	struct version cuda = release_to_install(use);
	bool has_wheel = cuda.count && looks_in_wheels(use);
	const char *root = has_wheel ? wheel_that_serves(use) : toolkit_that_serves(use);

	if (root && steering_place(use))
		return steps_to_root(use, root);
	if (use->user->cure)
		return steps_for_cure(use);
	return cuda.count ? steps_to_install(use, found, cuda) : steps_to_advise(use);
}

struct step_list steps_to_tool(const struct tool_use *use, const struct tool_found *found)
{
	const struct framework *framework =
		use->user->after ? python_framework(use->search.python, use->user->after) : NULL;
	const char *lost = lost_file(use, found);

	if (found->variable && !str_matches(found->variable, "PATH|XLA_FLAGS|CONDA_PREFIX") &&
	    serves_without(use, found->variable))
		return STEPS(step_set_variable(found->variable, NULL));
	if (lost)
		return advice_reinstall(use->search.inventory, STRLIST(lost), use->need->tool);
	return framework ? steps_to_prefix(use, framework) : steps_to_another(use, found);
}
