/* Steps that change the machine and no environment: its driver, its compiler, its visible GPUs. */
#include "remedy/advice.h"

#include "catalog/gpus.h"
#include "fit/fit.h"
#include "scan/gpu/devices.h"

struct step *step_update_driver(const struct target *target, struct version cuda)
{
	int branch = target_driver_needed(target, cuda);
	const char *exact = driver_needed_by(cuda);
	bool has_branch =
		target->driver && version_parse(target->driver->version).part[0] == branch;
	struct step *step =
		step_advise("update NVIDIA's driver%s",
	                    !branch ? ""
	                            : str_fmt(" to %s or later",
	                                      has_branch && exact ? exact : str_fmt("%d", branch)));

	step->driver_branch = branch;
	return step;
}

struct step *step_update_driver_in_full(struct version cuda)
{
	const struct cuda_release *release = cuda_release_of(cuda);
	struct step *step = step_advise("update to NVIDIA's %s",
	                                release ? driver_in_full_text(cuda) : "newest driver");

	step->driver_branch = release_branch(release ? release : cuda_newest_release());
	return step;
}

struct step *step_as_alternative(struct step *step)
{
	step->remark = str_fmt("or instead, %s", step->remark);
	step->is_alternative = true;
	step->driver_branch = 0;
	return step;
}

struct step *step_or_update_driver(const struct target *target, struct version cuda)
{
	return step_as_alternative(step_update_driver(target, cuda));
}

struct step_list advice_compiler(int gcc)
{
	struct step *step = step_for_packages(STEP_INSTALL, installer_of_system(),
	                                      STRLIST(str_fmt("g++-%d", gcc)));

	step->remark =
		str_fmt("any GCC %d will do; name one that is not on PATH with --ccbin", gcc);
	return STEPS(step);
}

static struct step_list steps_to_hide_before(const struct inventory *inventory, int sm)
{
	struct step_list steps = { 0 };

	if (inventory->target->is_reported)
		return STEPS(step_advise("on the target, hide the GPUs before sm_%d with " GPU_MASK,
		                         sm));
	for_each (const char, setting,
	          gpus_mask_for(inventory->gpus, target_from_sm(inventory->target, sm)->gpus))
		list_add(&steps,
		         step_set_variable(str_until(setting, "="), str_after(setting, "=")));
	return steps;
}

void finding_leave_out_gpus(struct finding *finding, const struct inventory *inventory, int sm)
{
	finding->below_sm = sm;
	finding->steps = steps_to_hide_before(inventory, sm);
	/* Unless the old GPU is a display card, the user may want it, and CUDA may put it first. */
	for_each (struct gpu, gpu, target_gpus_before(inventory->target, sm))
		finding->leaves_doubt |= !gpu_is_display_card(gpu->name);
}
