/* Rules about a target that options or a report describe. */
#include "diagnose/rules.h"

#include "remedy/advice.h"
#include "scan/identity.h"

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

void rule_gpu_required(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct target *target = inventory->target->driver_is_given
	                                      ? inventory->target
	                                      : target_of_machine(inventory);
	const char *hidden_by = env_get_raw(inventory->machine, "CUDA_VISIBLE_DEVICES");

	if (!diagnosis->request->needs_gpu || target->gpus.count)
		return;

	bool has_driver =
		target->driver && (target->driver_is_given || target->driver->kernel_version);
	struct finding *finding = finding_add(
		&diagnosis->findings, has_driver ? "driver-not-ready" : "libcuda-not-found",
		SEVERITY_ERROR, "a GPU is required, and none is visible");

	if (target->driver_is_given) {
		finding_show(finding, "the target has none");
		finding->steps = STEPS(step_advise(
			"name one with --gpu, or give the report of a machine that has one"));
	} else if (inventory->gpus.count && hidden_by) {
		finding_show(finding, "CUDA_VISIBLE_DEVICES is '%s'", hidden_by);
		finding->steps = STEPS(step_set_variable("CUDA_VISIBLE_DEVICES", NULL));
	} else {
		finding_show(finding, "%s",
		             has_driver ? "the driver lists no GPU that this process may use"
		                        : "no NVIDIA kernel module is loaded");
		finding->steps = STEPS(step_manual(
			"nvidia-smi",
			"if this fails too, run on a machine with a GPU and its driver"));
	}
}

static void check_glibc_of_copy(struct diagnosis *diagnosis, const struct copy *copy)
{
	struct version glibc = diagnosis->inventory->target->glibc;
	struct elf_file *file = library_open(diagnosis->inventory, copy->path);
	struct version needed = glibc_needed_by(file);

	elf_file_close(file);
	if (!glibc.count || version_compare(needed, glibc) <= 0)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "host-runtime-too-old", SEVERITY_ERROR,
	                    "%s needs glibc %s, but the target has %s", copy->soname,
	                    version_label(needed), version_label(glibc));

	finding_show(finding, "%s", describe_file(diagnosis->inventory, copy->path));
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

	if (!stack || !target->is_reported)
		return;
	if (!str_eq(own, target->processor))
		finding_add(&diagnosis->findings, "wrong-toolkit-selected", SEVERITY_ERROR,
		            "this stack is for %s, but the target's processor is %s", own,
		            target->processor)
			->steps = STEPS(step_advise("build on a machine with that processor"));
	for_each (struct copy, copy, stack_copies(stack))
		check_glibc_of_copy(diagnosis, copy);
}

static bool runs_on(const struct arch *arch, int sm)
{
	if (str_eq(arch->suffix, "a"))
		return sm == arch->sm;
	return sm >= arch->sm && (!*arch->suffix || sm / 10 == arch->sm / 10);
}

/* Building for another machine is common, so this is no more than a warning. */
void rule_arch_fits_gpu(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || stack->arch_is_assumed || diagnosis->inventory->target->driver_is_given)
		return;
	for_each (struct gpu, gpu, diagnosis->inventory->gpus) {
		bool runs = !gpu->visible || !gpu->sm;

		for_each (struct arch, arch, stack->arches)
			runs |= runs_on(arch, gpu->sm);
		if (runs)
			continue;

		struct finding *finding =
			finding_add(&diagnosis->findings, "gpu-arch-unsupported", SEVERITY_WARNING,
		                    "code for %s will not run on this machine's GPU",
		                    strlist_join(arch_names(stack->arches, "sm_"), ", "));

		finding_show(finding, "%s is sm_%d", gpu->name, gpu->sm);
		finding->steps =
			STEPS(step_manual(str_fmt("cudacfg flags --nvcc --arch sm_%d", gpu->sm),
		                          "build with these to run it here"));
		return;
	}
}
