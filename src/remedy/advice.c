#include "remedy/advice.h"

#include "base/path.h"
#include "catalog/cudnn.h"
#include "fit/fit.h"
#include "remedy/package_names.h"

static int oldest_sm(const struct target *target, struct stack_wish wish)
{
	return wish.arches.count ? wish.arches.items[0]->sm : target_oldest_sm(target);
}

static bool compiles_for(struct version cuda, const struct arch *arch)
{
	return !arch_toolkits(arch) || version_matches(cuda, arch_toolkits(arch));
}

static bool meets(const struct target *target, struct stack_wish wish, struct version cuda)
{
	for_each (struct arch, arch, wish.arches)
		if (!compiles_for(cuda, arch))
			return false;
	for_each (struct gpu, gpu, target->gpus)
		if (!wish.arches.count && !compiles_for(cuda, &(struct arch){ gpu->sm, "" }))
			return false;
	return version_matches(cuda, str_or(wish.cuda, "*")) && !fit_driver_to_cuda(cuda, target) &&
	       (wish.no_cudnn || cudnn_newest_for(wish.cudnn, cuda, oldest_sm(target, wish)).count);
}

/* Prefer a release that the driver supports in full and the tables know to a newer one. */
struct version cuda_for_target(const struct target *target, struct stack_wish wish)
{
	struct version best = { 0 };

	for_each (const struct cuda_release, release, cuda_tables()->toolkits) {
		bool is_beyond_driver = target->driver && target->driver->cuda.count &&
		                        version_compare(release->cuda, target->driver->cuda) > 0;

		if (!release->gcc ||
		    (version_agrees(best, release->cuda, 1) &&
		     (is_beyond_driver || (release->doubtful && best.part[0] > 10))))
			continue;
		if (meets(target, wish, release->cuda))
			best = release->cuda;
	}
	return best;
}

struct version cuda_for_gpus(const struct target *target, struct stack_wish wish)
{
	struct target without_driver = *target;

	without_driver.driver = NULL;
	return cuda_for_target(&without_driver, wish);
}

const char *cudnn_spec_for(const struct target *target, struct version least, struct version cuda)
{
	const char *major = version_text(version_first(least, 1));
	struct version newest = cudnn_newest_for(major, cuda, 0);
	struct version fitting = cudnn_newest_for(major, cuda, target_oldest_sm(target));

	if (version_differs(newest, fitting, 2))
		return str_fmt(">=%s,<%d.%d", version_text(least), fitting.part[0],
		               fitting.part[1] + 1);
	return least.count > 1 ? str_fmt(">=%s,<%d", version_text(least), least.part[0] + 1)
	                       : str_fmt("==%s.*", major);
}

static const char *cudnn_requirement(const struct inventory *inventory,
                                     const struct installer *installer, const char *spec,
                                     struct version cuda)
{
	const struct component *cudnn = component_of("libcudnn");
	struct version newest = cudnn_newest_for(spec, cuda, target_oldest_sm(inventory->target));
	const char *name =
		installer->kind == INSTALLER_CONDA ? cudnn->conda : component_wheel(cudnn, cuda);
	bool is_capped = version_differs(newest, cudnn_newest_for(spec, cuda, 0), 2);

	if (is_capped || str_has(spec, "|"))
		return package_with_spec(installer, name, version_text(newest));
	return package_with_spec(installer, name, spec);
}

/* The named or active environment's installer, if it can install that CUDA; or NULL. */
static const struct installer *installer_of_environment(const struct inventory *inventory,
                                                        struct version cuda)
{
	const struct installer *installer =
		inventory->python ? installer_of_python(inventory->machine, inventory->python, NULL)
				  : NULL;

	return installer && (installer->kind == INSTALLER_CONDA ||
	                     cuda_build_packages(cuda).wheels.count)
	               ? installer
	               : NULL;
}

static struct step *no_stack_fits(const struct target *target, struct stack_wish wish)
{
	struct version cuda = cuda_for_gpus(target, wish);

	if (cuda.count)
		return step_update_driver(target, cuda);
	return step_advise("no known release of CUDA and cuDNN meets all of the requirements on "
	                   "these GPUs; ask for other versions");
}

struct step_list advice_stack(const struct inventory *inventory, struct stack_wish wish)
{
	struct version cuda = cuda_for_target(inventory->target, wish);

	if (!cuda.count)
		return STEPS(no_stack_fits(inventory->target, wish));

	struct step *remark = step_in_place_of_install(
		inventory,
		str_fmt("CUDA %s%s", version_text(cuda), wish.no_cudnn ? "" : " with its cuDNN"));
	const struct installer *installer = installer_of_environment(inventory, cuda);

	if (remark)
		return STEPS(remark);
	if (!installer && inventory->python)
		return STEPS(step_advise(
			"there are no wheels of CUDA %s; install it and its cuDNN from NVIDIA",
			version_text(cuda)));
	/* No wheel before CUDA 13 has nvcc, so that has to come from outside the environment. */
	if (!installer || (wish.needs_nvcc && !offers_to_build(installer, cuda, true)))
		installer = installer_for_new_conda(inventory->machine,
		                                    str_fmt("cuda-%s", version_text(cuda)));
	if (wish.needs_nvcc && !offers_to_build(installer, cuda, true))
		return STEPS(step_advise(
			"install the whole toolkit of CUDA %s and its cuDNN from NVIDIA",
			version_text(cuda)));

	struct strlist packages = build_packages(installer, cuda);

	for_each (const struct component, component, components())
		if (installer->kind != INSTALLER_CONDA && component->in_stack &&
		    component->in_toolkit)
			strlist_add_new(
				&packages,
				package_with_spec(
					installer, component_wheel(component, cuda),
					version_text(version_first(
						cuda,
						str_eq(component->library, "libcudart") ? 2 : 1))));
	/* conda's cuDNN brings NVRTC along, and the wheel does not. */
	if (installer->kind != INSTALLER_CONDA)
		list_add(&packages,
		         package_with_spec(installer,
		                           component_wheel(component_of("libnvrtc"), cuda),
		                           version_text(version_first(cuda, 2))));
	if (!wish.no_cudnn)
		list_add(&packages, cudnn_requirement(inventory, installer, wish.cudnn, cuda));

	struct step *step = step_for_packages(STEP_INSTALL, installer, packages);

	if (installer->is_new && !conda_is_available(inventory->machine))
		step->remark = "to get conda, install Miniforge; or use NVIDIA's own installers";
	return STEPS(step);
}

static struct step_list cudnn_in_new_folder(const struct inventory *inventory, const char *spec,
                                            struct version cuda)
{
	const struct component *cudnn = component_of("libcudnn");
	const struct installer *installer =
		installer_for_new_folder(inventory->machine, component_wheel(cudnn, cuda));

	return STEPS(
		step_for_packages(STEP_INSTALL, installer,
	                          STRLIST(cudnn_requirement(inventory, installer, spec, cuda))),
		step_set_variable("CUDNN_PATH",
	                          path_dir(path_join(installer->environment, cudnn->wheel_dir))));
}

struct step_list advice_cudnn(const struct inventory *inventory, const char *spec,
                              struct version cuda)
{
	struct version newest = cudnn_newest_for(spec, cuda, target_oldest_sm(inventory->target));
	bool has_wheel = newest.part[0] >= 8 && component_wheel(component_of("libcudnn"), cuda);

	if (!newest.count)
		return advice_stack(inventory, (struct stack_wish){ .cudnn = spec });

	const char *what = str_fmt("cuDNN %d for CUDA %d", newest.part[0], cuda.part[0]);
	struct step *remark = step_in_place_of_install(inventory, what);
	const struct installer *installer = installer_of_environment(inventory, cuda);

	if (remark)
		return STEPS(remark);
	if (inventory->python && (!installer || (installer->kind != INSTALLER_CONDA && !has_wheel)))
		return STEPS(step_advise("there is no wheel of %s; install it from NVIDIA", what));
	if (!installer && has_wheel && !conda_is_available(inventory->machine))
		return cudnn_in_new_folder(inventory, spec, cuda);
	if (!installer)
		installer = installer_for_new_conda(inventory->machine,
		                                    str_fmt("cudnn-%d", newest.part[0]));
	return STEPS(step_for_packages(
		STEP_INSTALL, installer,
		STRLIST(cudnn_requirement(inventory, installer, spec, cuda),
	                installer->kind == INSTALLER_CONDA ? conda_cuda_pin(cuda) : NULL)));
}
