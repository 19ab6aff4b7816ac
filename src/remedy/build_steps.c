#include "remedy/build_steps.h"

#include "base/path.h"
#include "base/text.h"
#include "fit/fit.h"
#include "plan/installed.h"
#include "remedy/advice.h"
#include "remedy/conda_steps.h"
#include "remedy/replan.h"
#include "scan/binary/gpucode.h"

static bool driver_knows_gpus(const struct target *target)
{
	for_each (struct mismatch, mismatch, fit_driver_to_gpus(target))
		if (mismatch->kind == MISMATCH_DRIVER_BEFORE_GPU)
			return false;
	return true;
}

/* Whether its GPUs are so new that only later releases of a framework can have code for them. */
static bool needs_newer_cuda(const struct target *target)
{
	return !cuda_for_target(target, (struct stack_wish){ .cuda = "<12.8" }).count;
}

/* The other frameworks come along, or the solver would trade their CUDA for the CPU. */
static struct step *replace_conda_package(const struct inventory *inventory,
                                          const struct installer *installer,
                                          const struct framework *framework)
{
	struct problem problem = problem_for(inventory->target, inventory->python);

	/* The solver would only choose the same again. */
	if (framework->cuda.count &&
	    cuda_for_target(inventory->target,
	                    (struct stack_wish){ .cuda = version_text(framework->cuda) })
	            .count)
		return NULL;
	for_each (struct framework, other, inventory->python->frameworks)
		if (product_named(other->package->name) &&
		    (other == framework || other->cuda.count) &&
		    is_installed_by_conda(inventory->machine, other->package))
			problem_wish(&problem, product_named(other->package->name));

	/* The solver takes the newest that it may, which is the present release if that has a
	 * build. */
	problem_limit(&problem, framework->package->name,
	              str_fmt("%s%s", needs_newer_cuda(inventory->target) ? ">=" : "<=",
	                      version_label(version_parse(framework->package->version))),
	              NULL);

	struct step *step =
		problem.wishes.count ? conda_plan_step(inventory, installer, &problem) : NULL;

	if (step)
		step->replaces_consumer = true;
	return step;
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

static struct step *describe_build(const struct target *target, const struct framework *framework,
                                   struct version cuda)
{
	return step_advise(
		"install a build of %s that is made for %s, glibc %s%s%s", framework->name,
		target->processor, version_label(target->glibc),
		cuda.count ? str_fmt(" and CUDA %d", cuda.part[0]) : " and these GPUs",
		*target_arches(target) ? str_fmt(", with code for %s", target_arches(target)) : "");
}

struct step_list advice_other_build(const struct inventory *inventory,
                                    const struct framework *framework)
{
	const struct target *target = inventory->target;
	struct version cuda = cuda_for_target(target, (struct stack_wish){ 0 });
	bool needs_driver = fit_driver_to_cuda(framework->cuda, target);

	if (!driver_knows_gpus(target))
		return STEPS(step_update_driver(target, framework->cuda));

	const struct installer *installer =
		installer_of_python(inventory->machine, inventory->python, framework->package);
	struct step_list steps =
		STEPS(installer->kind == INSTALLER_CONDA
	                      ? replace_conda_package(inventory, installer, framework)
	                      : NULL);

	if (!steps.count)
		steps = steps_to_replan(STEPS(describe_build(target, framework, cuda)),
		                        (struct replan){ inventory, inventory->python,
		                                         framework->package,
		                                         .cause = REPLAN_UNFIT });

	/* A newer driver is a cure only if nothing else keeps this build from the GPUs. */
	struct stack_wish same_major = { .cuda = version_text(version_first(framework->cuda, 1)) };

	if (needs_driver && cuda_for_gpus(target, same_major).count)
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
	struct arch_list built = code_typical(gpu_code_list(inventory->machine, path, false)).cubin;
	struct strlist present = { 0 };

	for_each (const char, name, arch_names(built, "sm_"))
		if (!strlist_has(strlist_split(target_arches(target), ","), name))
			list_add(&present, name);
	return STEPS(step_manual(
		str_fmt("cudacfg flags --nvcc --arch %s%s", target_arches(target), driver),
		str_fmt("build %s again with these flags%s", path_name(path),
	                present.count ? str_fmt("; to keep its present GPUs too, list %s as well",
	                                        strlist_join(present, ","))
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
