#include "diagnose/machine/target_faults.h"

#include "base/path.h"
#include "diagnose/image/container_driver.h"
#include "diagnose/process/runnable.h"
#include "fit/fit.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/binary/identity.h"

static void report_unsupported_gpus(struct diagnosis *diagnosis, const struct mismatch *mismatch)
{
	const char *gpus = strlist_enumerate(gpu_labels(mismatch->gpus));
	const struct version any_cuda = { 0 };
	bool is_too_old = mismatch->kind == MISMATCH_DRIVER_BEFORE_GPU;
	struct finding *finding = finding_add(
		&diagnosis->findings, mismatch_id(mismatch), SEVERITY_ERROR, "%s",
		is_too_old ? str_fmt("%s needs driver %d or later", gpus, mismatch->bound)
			   : str_fmt("drivers after %d do not support %s", mismatch->bound, gpus));

	finding->steps = STEPS(is_too_old ? step_update_driver(mismatch->target, any_cuda)
	                                  : step_advise("install NVIDIA's driver %d on the target",
	                                                mismatch->bound));
	finding->fault = (struct fault){ FAULT_OF_ID, finding->id };
}

/* A driver supports the GPUs that it lists, so only a GPU or driver from an option can clash. */
void rule_target_driver(struct diagnosis *diagnosis)
{
	const struct target *target = diagnosis->inventory->target;

	for_each (struct target_fault, fault, target->faults) {
		struct finding *finding =
			finding_add(&diagnosis->findings, fault->id, SEVERITY_ERROR,
		                    "on the target, %s", fault->message);

		finding->steps = STEPS(step_advise("run cudacfg check on %s for the fix",
		                                   str_or(target->hostname, "the target")));
	}
	if (target->lacks_driver && target->gpus.count)
		finding_add(&diagnosis->findings, "libcuda-not-found", SEVERITY_ERROR,
		            "%s cannot be used without a driver", gpu_label(target->gpus.items[0]))
			->steps = STEPS(step_advise("install NVIDIA's driver on the target"));
	for_each (struct mismatch, mismatch, fit_driver_to_gpus(target))
		if (target->driver_is_given)
			report_unsupported_gpus(diagnosis, mismatch);
	if (target->node)
		check_container_driver(diagnosis);
}

static void check_glibc_of(struct diagnosis *diagnosis, const char *path)
{
	const struct mismatch *mismatch = glibc_mismatch(diagnosis->inventory->target,
	                                                 library_open(diagnosis->inventory, path));

	if (!mismatch)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, mismatch_id(mismatch), SEVERITY_ERROR, "%s %s",
	                    path_name(path), mismatch_text(mismatch));

	finding_show(finding, "%s", describe_file(diagnosis->inventory, path));
	finding->steps = STEPS(step_advise("choose an older stack with --cuda and --cudnn, or run "
	                                   "in a container on the target"));
	finding->fault = (struct fault){ FAULT_OF_ID, finding->id };
}

/* Selection has weighed the driver and the GPUs already. */
void rule_stack_fits_target(struct diagnosis *diagnosis)
{
	const struct target *target = diagnosis->inventory->target;
	const struct stack *stack = diagnosis->selection.stack;
	const char *own = diagnosis->inventory->platform->processor->name;

	if (!stack)
		return;
	if (!str_eq(own, target->processor))
		finding_add(&diagnosis->findings, "wrong-toolkit-selected", SEVERITY_ERROR,
		            "this stack is for %s, but the target's processor is %s", own,
		            target->processor)
			->steps = STEPS(step_advise("build on a machine with that processor"));
	for_each (const char, path, stack_libraries(stack))
		check_glibc_of(diagnosis, path);
}
