#include "remedy/builds.h"

#include "base/path.h"
#include "base/text.h"
#include "remedy/advice.h"
#include "remedy/libraries.h"
#include "scan/contents.h"
#include "scan/gpucode.h"
#include "scan/requirements.h"

static bool driver_knows_gpus(const struct target *target)
{
	for_each (struct gpu, gpu, target->gpus)
		if (driver_predates_gpu(target->driver, gpu))
			return false;
	return true;
}

static bool build_fits(const struct inventory *inventory, const struct framework_build *build)
{
	const struct target *target = inventory->target;
	struct version python = inventory->python->version;

	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm && (gpu->sm < build->lowest_sm || gpu->sm > build->highest_sm))
			return false;
	return str_eq(target->processor, "x86_64") &&
	       !driver_shortfall(target->driver, build->cuda) &&
	       (!target->glibc.count || version_compare(target->glibc, build->glibc) >= 0) &&
	       (!python.count || version_matches(python, build->python));
}

/* Wheels of two CUDA majors share these components' folders, so the old ones have to go first. */
static struct strlist wheels_in_the_way(const struct python *python,
                                        const struct framework *framework, struct version cuda)
{
	struct strlist names = { 0 };

	if (!version_differs(framework->cuda, cuda, 1))
		return names;
	for_each (const struct component, component, components())
		for_each (struct package, package, python->packages)
			if (!component->in_toolkit && str_starts(component->wheel_dir, "nvidia/") &&
			    str_matches(package->name, component_wheel_pattern(component)))
				strlist_add_new(&names, package_name(package));
	return names;
}

static const struct framework *other_cuda_user(const struct recipient *recipient,
                                               struct version cuda)
{
	for_each (const struct component, component, components()) {
		const char *soname = component_soname(component, cuda);
		const struct framework *other =
			soname ? framework_in_the_way(recipient, component, soname, cuda) : NULL;

		if (other)
			return other;
	}
	return NULL;
}

/* The extensions that are not known to have a release for every one of the framework's. */
static struct extension_list other_extensions(const struct inventory *inventory,
                                              const struct framework *framework)
{
	struct extension_list others = { 0 };

	for_each (struct extension, extension,
	          python_contents(inventory, inventory->python)->extensions)
		if (extension->is_consumer && extension->links == framework->facts &&
		    !str_matches(extension->package->name,
		                 str_or(framework->facts->companions, "")))
			list_add(&others, extension);
	return others;
}

/* Advice in place of the change, if an extension's pin forbids it; otherwise NULL. */
static struct step *refusal_of(const struct inventory *inventory, const struct framework *framework,
                               const struct framework_build *build)
{
	for_each (struct extension, extension, other_extensions(inventory, framework)) {
		const struct requirement *pin = requirement_broken(
			package_requirements(inventory, inventory->python, extension->package),
			framework->package->name, str_after(build->requirement, "=="));

		if (pin && !pin->is_optional)
			return step_advise(
				"%s would work, but %s needs %s; install it together with "
				"a release of %s that is made for it",
				build->requirement, package_label(extension->package),
				requirement_text(pin), package_name(extension->package));
	}
	return NULL;
}

static const char *remark_on_extensions(const struct inventory *inventory,
                                        const struct framework *framework)
{
	struct strlist names = { 0 };

	for_each (struct extension, extension, other_extensions(inventory, framework))
		list_add(&names, package_name(extension->package));
	return names.count ? str_fmt("then check again: %s may need a build for that release",
	                             strlist_enumerate(names))
	                   : NULL;
}

static const char *companion_for(const struct package *package, const struct framework_build *build)
{
	if (!extension_facts_of(package->name)->numbered_alike)
		return package_name(package);
	return str_fmt("%s<=%s", package_name(package), str_after(build->requirement, "=="));
}

static struct step_list replace_wheel(const struct inventory *inventory,
                                      const struct framework *framework,
                                      const struct framework_build *build)
{
	const struct python *python = inventory->python;
	const struct installer *installer = installer_of_wheels(python);
	const struct framework *other = other_cuda_user(
		&(struct recipient){ inventory, python, framework, build->cuda, true },
		build->cuda);
	struct strlist old = wheels_in_the_way(python, framework, build->cuda);
	struct strlist wanted = STRLIST(build->requirement);

	if (other)
		return STEPS(step_advise("%s would work, but its wheels would overwrite those of "
		                         "%s; install it in an environment of its own",
		                         build->requirement, framework_label(other)));

	struct step *refusal = refusal_of(inventory, framework, build);

	if (refusal)
		return STEPS(refusal);

	/* To an installer, a variant such as 2.10.0+cpu meets the requirement for 2.10.0. */
	bool must_go = strchr(framework->package->version, '+') ||
	               str_ends(build->requirement, framework->package->version);

	if (must_go)
		strlist_add(&old, package_name(framework->package));
	for_each (struct package, package, python->packages) {
		if (!str_matches(package->name, str_or(framework->facts->companions, "")))
			continue;
		strlist_add_new(&wanted, companion_for(package, build));
		/* One without a pin would stay as it is, although it is made for the old build. */
		if (must_go || extension_facts_of(package->name)->numbered_alike)
			strlist_add_new(&old, package_name(package));
	}
	strlist_add_all(&wanted, build->limits);

	struct step *install = step_for_packages(STEP_INSTALL, installer, wanted);

	install->remark = remark_on_extensions(inventory, framework);
	return STEPS(old.count ? step_for_packages(STEP_UNINSTALL, installer, old) : NULL, install);
}

static struct step_list replace_conda_package(const struct inventory *inventory,
                                              const struct installer *installer,
                                              const struct framework *framework,
                                              struct version cuda)
{
	struct step *step = step_for_packages(STEP_INSTALL, installer,
	                                      STRLIST(framework->facts->conda_gpu_package,
	                                              str_fmt("cuda-version=%d", cuda.part[0])));

	if (!inventory->driver)
		step->remark =
			str_fmt("without a driver here, the solver needs CONDA_OVERRIDE_CUDA=%s",
		                version_text(cuda));
	return STEPS(step);
}

static struct step_list add_gpu_package(const struct installer *installer,
                                        const struct framework *framework, struct version cuda)
{
	const struct framework_facts *facts = framework->facts;
	const char *limit = "";

	if (!facts->cpu_package)
		return STEPS(
			step_for_packages(STEP_INSTALL, installer, STRLIST(facts->gpu_package)));
	for_each (const struct framework_release, release, facts->releases)
		if (version_agrees(release->cuda, cuda, 1) && release->version[0] == '<')
			limit = release->version;
	return STEPS(step_for_packages(STEP_UNINSTALL, installer,
	                               STRLIST(package_name(framework->package))),
	             step_for_packages(STEP_INSTALL, installer,
	                               STRLIST(str_fmt("%s%s", facts->gpu_package, limit))),
	             step_advise("then check again, for the libraries that it needs"));
}

static struct step_list known_replacement(const struct inventory *inventory,
                                          const struct framework *framework, struct version cuda)
{
	const struct framework_facts *facts = framework->facts;
	const struct installer *installer =
		installer_of_python(inventory->machine, inventory->python, framework->package);

	if (installer->kind == INSTALLER_CONDA)
		return facts->conda_gpu_package && cuda.count &&
		                       !version_agrees(cuda, framework->cuda, 1)
		               ? replace_conda_package(inventory, installer, framework, cuda)
		               : (struct step_list){ 0 };
	for_each (const struct framework_build, build, facts->builds)
		if (build_fits(inventory, build))
			return replace_wheel(inventory, framework, build);
	if (!framework->cuda.count && !facts->builds.count && facts->gpu_package)
		return add_gpu_package(installer, framework, cuda);
	return (struct step_list){ 0 };
}

/* "sm_80,sm_90", or "" */
static const char *target_arches(const struct target *target)
{
	struct arch_list arches = { 0 };

	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm)
			arch_add(&arches, gpu->sm, "");
	return strlist_join(arch_names(arches, "sm_"), ",");
}

struct step_list advice_other_build(const struct inventory *inventory,
                                    const struct framework *framework)
{
	const struct target *target = inventory->target;
	struct version cuda = cuda_for_target(target, (struct stack_wish){ 0 });
	bool needs_driver = driver_shortfall(target->driver, framework->cuda);

	if (!driver_knows_gpus(target))
		return STEPS(step_update_driver(target, framework->cuda));

	struct step_list steps = known_replacement(inventory, framework, cuda);

	for_each (struct step, step, steps)
		step->replaces_consumer = true;
	if (!steps.count)
		list_add(&steps,
		         step_advise("install a build of %s that is made for %s, glibc %s%s%s",
		                     framework->name, target->processor,
		                     version_label(target->glibc),
		                     cuda.count ? str_fmt(" and CUDA %d", cuda.part[0])
		                                : " and these GPUs",
		                     *target_arches(target)
		                             ? str_fmt(", with code for %s", target_arches(target))
		                             : ""));

	/* A newer driver is a cure only if nothing else keeps this build from the GPUs. */
	struct target newer = *target;

	newer.driver = NULL;
	if (needs_driver &&
	    cuda_for_target(&newer, (struct stack_wish){ .cuda = version_text(version_first(
								 framework->cuda, 1)) })
	            .count)
		list_add(&steps, step_or_update_driver(target, framework->cuda));
	return steps;
}

static bool holds_file(const struct framework *framework, const char *path)
{
	for_each (const char, library, framework->libraries)
		if (path_within(path, path_dir(library)))
			return true;
	return false;
}

static struct step_list advice_rebuild(const struct inventory *inventory, const char *path)
{
	const struct target *target = inventory->target;
	const char *driver = target->driver_is_given && target->driver && target->driver->version
	                             ? str_fmt(" --driver %s", shell_quote(target->driver->version))
	                             : "";
	struct arch_list present =
		code_typical(gpu_code_list(inventory->machine, path, false)).cubin;

	return STEPS(step_manual(
		str_fmt("cudacfg flags --nvcc --arch %s%s", target_arches(target), driver),
		str_fmt("build %s again with these flags%s", path_name(path),
	                present.count ? str_fmt("; to keep its present GPUs too, list %s as well",
	                                        strlist_join(arch_names(present, "sm_"), ","))
	                              : "")));
}

struct step_list advice_code_of(const struct inventory *inventory, const struct python *python,
                                const char *path)
{
	const struct target *target = inventory->target;
	struct inventory with_python = *inventory;

	with_python.python = python;
	for (size_t i = 0; python && i < python->frameworks.count; i++)
		if (holds_file(python->frameworks.items[i], path))
			return advice_other_build(&with_python, python->frameworks.items[i]);

	const struct owner *owner = owner_of(inventory->machine, path);

	if (owner || is_cuda_library(path))
		return STEPS(step_advise(
			"install a release of %s that has code for %s%s",
			owner ? owner->name : component_of(path)->name, target_arches(target),
			is_cuda_library(path) ? "" : ", or build it from source for that"));
	return advice_rebuild(inventory, path);
}
