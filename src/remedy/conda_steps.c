#include "remedy/conda_steps.h"

#include "catalog/cudnn.h"
#include "remedy/advice.h"
#include "remedy/package_names.h"

struct cuda_range {
	struct version oldest, newest;
};

static struct cuda_range fitting_range(const struct problem *problem)
{
	struct cuda_range range = { 0 };

	for_each (const struct cuda_release, release, cuda_tables()->toolkits) {
		struct stack_wish wish = { .cuda = version_text(release->cuda) };

		if (!version_matches(release->cuda,
		                     spec_and(CONDA_CUDAS, str_or(problem->cuda, ""))) ||
		    !cuda_for_target(problem->target, wish).count)
			continue;
		range.oldest = range.oldest.count ? range.oldest : release->cuda;
		range.newest = release->cuda;
	}
	return range;
}

static const char *cuda_pin(const struct problem *problem, struct cuda_range range)
{
	const char *pin = str_fmt(">=%s,<%d", version_text(range.oldest), range.newest.part[0] + 1);

	if (problem->cuda)
		pin = str_fmt(">=%s,<%d.%d", version_text(range.oldest), range.newest.part[0],
		              range.newest.part[1] + 1);
	return str_fmt("cuda-version%s", pin);
}

static const char *cudnn_cap(const struct target *target, struct version cuda)
{
	struct version fitting = cudnn_newest_for(NULL, cuda, target_oldest_sm(target));

	if (!version_differs(cudnn_newest_for(NULL, cuda, 0), fitting, 2))
		return NULL;
	return str_fmt("cudnn<%d.%d", fitting.part[0], fitting.part[1] + 1);
}

static const char *package_for(const struct problem *problem, const struct product *product)
{
	const char *spec = problem_product_spec(problem, product);

	if (!product->conda_build)
		return str_fmt("%s%s", product->conda, spec);
	if (!*spec)
		return str_fmt("%s=*=%s", product->conda, product->conda_build);
	return str_fmt("%s %s %s", product->conda, spec, product->conda_build);
}

struct step *conda_plan_step(const struct inventory *inventory, const struct installer *installer,
                             const struct problem *problem)
{
	struct cuda_range range = fitting_range(problem);
	const struct driver *driver = problem->target->driver;
	struct strlist packages = { 0 };

	if (!range.newest.count)
		return NULL;
	for_each (struct wish, wish, problem->wishes)
		if (wish->product->conda)
			strlist_add_all(&packages, STRLIST(package_for(problem, wish->product),
			                                   wish->product->conda_with));
	strlist_add_all(&packages, STRLIST(cuda_pin(problem, range),
	                                   cudnn_cap(problem->target, range.newest)));

	struct step *step = step_for_packages(STEP_INSTALL, installer, packages);

	/* The solver takes builds for CUDA only where it sees a driver that is new enough. */
	step->driver_cuda = driver && driver->cuda.count ? driver->cuda : range.newest;
	if (!inventory->driver || problem->target->driver_is_given)
		step->setting = str_fmt("CONDA_OVERRIDE_CUDA=%s", version_text(step->driver_cuda));
	return step;
}

struct strlist conda_plan_reasons(const struct problem *problem)
{
	struct cuda_range range = fitting_range(problem);
	const char *cap = cudnn_cap(problem->target, range.newest);

	return STRLIST(str_fmt("CUDA %s to %s runs on the target, and conda's solver picks the "
	                       "releases for it.",
	                       version_text(range.oldest), version_text(range.newest)),
	               cap ? str_fmt("%s is added, because later releases do not run on sm_%d.",
	                             cap, target_oldest_sm(problem->target))
	                   : NULL,
	               "This is based on NVIDIA's documentation: cudacfg has no table of "
	               "conda-forge's builds, so run cudacfg check after the install.");
}

static bool installs_with_conda(const struct step *step)
{
	return step->kind == STEP_INSTALL && step->installer->kind == INSTALLER_CONDA &&
	       !step->installer->is_new && !step->installer->project;
}

static bool chooses_cuda(const struct step *step)
{
	for_each (const char, word, step->packages)
		if (step->replaces_consumer || str_matches(word, "cuda-version*|cudatoolkit*"))
			return true;
	return false;
}

void steps_hold_conda_cuda(struct machine *machine, struct step_list steps)
{
	for_each (struct step, step, steps)
		if (installs_with_conda(step) && chooses_cuda(step))
			return;
	for_each (struct step, step, steps) {
		if (!installs_with_conda(step))
			continue;

		struct version cuda = conda_cuda_version(machine, step->installer->environment);

		list_unshare(&step->packages);
		strlist_add_new(&step->packages, cuda.count ? conda_cuda_pin(cuda) : NULL);
	}
}
