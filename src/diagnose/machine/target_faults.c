#include "diagnose/machine/target_faults.h"

#include "base/path.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/binary/identity.h"

static void check_gpu_against_driver(struct diagnosis *diagnosis, const struct gpu *gpu)
{
	const struct target *target = diagnosis->inventory->target;
	const struct version any_cuda = { 0 };
	struct finding *finding = NULL;

	if (target->lacks_driver) {
		finding = finding_add(&diagnosis->findings, "libcuda-not-found", SEVERITY_ERROR,
		                      "%s cannot be used without a driver", gpu_label(gpu));
		finding->steps = STEPS(step_advise("install NVIDIA's driver on the target"));
	} else if (driver_predates_gpu(target->driver, gpu)) {
		finding = finding_add(&diagnosis->findings, "driver-too-old", SEVERITY_ERROR,
		                      "%s needs driver %d or later", gpu_label(gpu),
		                      arch_first_driver(gpu->sm));
		finding->steps = STEPS(step_update_driver(target, any_cuda));
	} else if (driver_outlives_gpu(target->driver, gpu)) {
		int last = arch_facts(gpu->sm)->last_driver;

		finding = finding_add(&diagnosis->findings, "gpu-arch-unsupported", SEVERITY_ERROR,
		                      "drivers after %d do not support %s", last, gpu_label(gpu));
		finding->steps =
			STEPS(step_advise("install NVIDIA's driver %d on the target", last));
	}
	if (finding)
		finding->cause = finding->id;
}

/* This machine's own driver supports the GPUs that it lists, so only a given one can clash. */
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
	for_each (struct gpu, gpu, target->gpus)
		if (target->driver_is_given)
			check_gpu_against_driver(diagnosis, gpu);
}

static void check_glibc_of(struct diagnosis *diagnosis, const char *path)
{
	struct version glibc = diagnosis->inventory->target->glibc;
	struct elf_file *file = library_open(diagnosis->inventory, path);
	struct version needed = glibc_needed_by(file);

	elf_file_close(file);
	if (!glibc.count || version_compare(needed, glibc) <= 0)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "host-runtime-too-old", SEVERITY_ERROR,
	                    "%s needs glibc %s, but the target has %s", path_name(path),
	                    version_label(needed), version_label(glibc));

	finding_show(finding, "%s", describe_file(diagnosis->inventory, path));
	finding->steps = STEPS(step_advise("choose an older stack with --cuda and --cudnn, or run "
	                                   "in a container on the target"));
	finding->cause = finding->id;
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
