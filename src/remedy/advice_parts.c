/* Adding to a toolkit that is installed what it lacks. */
#include "remedy/package_names.h"

#include "base/path.h"
#include "scan/python/contents.h"

struct step_list advice_build_parts(const struct inventory *inventory,
                                    const struct install *toolkit, struct stack_wish wish)
{
	const struct installer *installer = installer_of_install(inventory, toolkit);

	if (installer && !inventory->in_conda_build &&
	    offers_to_build(installer, toolkit->version, wish.needs_nvcc))
		return STEPS(step_for_packages(STEP_INSTALL, installer,
		                               build_packages(installer, toolkit->version)));
	if (cuda_build_packages(cuda_for_target(inventory->target, wish)).conda.count)
		return advice_stack(inventory, wish);
	return STEPS(step_advise(
		"install the whole toolkit of CUDA %s, with its headers and nvcc, from NVIDIA",
		version_label(toolkit->version)));
}

struct step_list advice_component(const struct inventory *inventory, const struct install *toolkit,
                                  const struct component *component)
{
	struct version cuda = version_first(toolkit->version, 2);
	const char *what = str_fmt("%s %s", component->name, version_label(cuda));
	const char *soname = component_soname(component, cuda);
	const struct installer *installer = installer_of_install(inventory, toolkit);

	/* An installer does nothing for a package that it has on record. */
	for_each (const char, dir, toolkit->lib_dirs)
		if (!fs_exists(inventory->machine, path_join(dir, soname)) &&
		    owner_of(inventory->machine, path_join(dir, soname)))
			return advice_reinstall(inventory, STRLIST(path_join(dir, soname)), what);
	if (inventory->in_conda_build)
		return STEPS(step_in_place_of_install(inventory, component->conda));
	if (!installer || !offers_to_build(installer, cuda, false))
		return STEPS(
			step_advise("install %s into %s, in the way that the toolkit was installed",
		                    what, toolkit->root));

	const char *package = installer->kind == INSTALLER_CONDA ? component->conda
	                                                         : component_wheel(component, cuda);

	return STEPS(step_for_packages(
		STEP_INSTALL, installer,
		STRLIST(package_with_spec(installer, package, version_text(cuda)))));
}

/* The libraries have numbers of their own; NVIDIA's cuda-toolkit knows which go together. */
static const char *toolkit_extra(const struct installer *installer, const char *extra,
                                 struct version cuda)
{
	return package_with_spec(installer, str_fmt("cuda-toolkit[%s]", extra),
	                         version_text(version_first(cuda, 2)));
}

static struct strlist packages_to_build_with(const struct installer *installer, struct version cuda,
                                             const struct component *component, const char *spec)
{
	const char *wheel = component_wheel(component, cuda);

	if (installer->kind == INSTALLER_CONDA && component->conda &&
	    offers_to_build(installer, cuda, false))
		return STRLIST(
			package_with_spec(installer,
		                          component->in_toolkit
		                                  ? str_fmt("%s-dev", component->conda)
		                                  : str_or(component->conda_dev, component->conda),
		                          spec),
			conda_cuda_pin(cuda));
	/* TensorRT's wheels have no headers. */
	if (installer->kind == INSTALLER_CONDA || !wheel || str_ends(wheel, "-libs"))
		return (struct strlist){ 0 };
	if (!component->in_toolkit || spec)
		return STRLIST(package_with_spec(installer, wheel, spec));
	return STRLIST(toolkit_extra(installer, str_lower(component->name), cuda));
}

struct step_list advice_to_build_with(const struct inventory *inventory,
                                      const struct install *toolkit,
                                      const struct component *component, const char *spec)
{
	const struct installer *installer = installer_of_install(inventory, toolkit);
	const char *wheel = component_wheel(component, toolkit->version);
	const char *what =
		str_fmt("%s%s with its headers, for CUDA %s", component->name, str_or(spec, ""),
	                version_label(version_first(toolkit->version, 2)));

	if (inventory->in_conda_build ||
	    (spec && installer && python_needs_cuda(inventory, inventory->python) &&
	     path_within(toolkit->root, inventory->python->prefix)))
		return STEPS(step_in_place_of_install(inventory, what));
	if (!installer && wheel && !component->in_toolkit)
		installer = installer_for_new_folder(inventory->machine, wheel);

	struct strlist packages =
		installer ? packages_to_build_with(installer, toolkit->version, component, spec)
			  : (struct strlist){ 0 };

	if (!packages.count)
		return STEPS(step_advise("install %s, in the way that %s was installed", what,
		                         toolkit->root));
	return STEPS(step_for_packages(STEP_INSTALL, installer, packages),
	             installer->is_new ? step_add_path(inventory->machine, "CMAKE_PREFIX_PATH",
	                                               STRLIST(installer->environment))
	                               : NULL);
}

struct step_list advice_loose_header(const struct inventory *inventory,
                                     const struct install *toolkit,
                                     const struct loose_header *header)
{
	const struct installer *installer = installer_of_install(inventory, toolkit);

	if (inventory->in_conda_build)
		return STEPS(step_in_place_of_install(inventory, header->conda));
	if (!installer || !offers_to_build(installer, toolkit->version, false))
		return STEPS(step_advise("install %s, in the way that %s was installed",
		                         header->headers, toolkit->root));
	return STEPS(step_for_packages(
		STEP_INSTALL, installer,
		installer->kind == INSTALLER_CONDA
			? STRLIST(header->conda, conda_cuda_pin(toolkit->version))
			: STRLIST(toolkit_extra(installer, header->wheel, toolkit->version))));
}

struct step_list advice_nvcc_for(const struct inventory *inventory,
                                 const struct framework *framework)
{
	struct version cuda = version_first(framework->cuda, 2);
	const struct installer *installer =
		installer_of_python(inventory->machine, inventory->python, framework->package);

	if (!offers_to_build(installer, cuda, true))
		installer = installer_for_new_conda(inventory->machine,
		                                    str_fmt("nvcc-%s", version_text(cuda)));
	if (!offers_to_build(installer, cuda, true))
		return STEPS(step_advise("install the toolkit of CUDA %s from NVIDIA",
		                         version_text(cuda)));

	struct strlist packages = build_packages(installer, cuda);

	/* A wheel has its headers with it; conda keeps them apart. */
	for_each (const char, name, framework->facts->extensions_need)
		if (installer->kind == INSTALLER_CONDA && !installer->is_new)
			strlist_add_all_new(&packages,
			                    packages_to_build_with(installer, cuda,
			                                           component_named(name), NULL));
	return STEPS(step_for_packages(STEP_INSTALL, installer, packages));
}
