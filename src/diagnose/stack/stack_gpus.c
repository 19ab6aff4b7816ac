#include "diagnose/stack/stack_gpus.h"

#include "base/pool.h"
#include "catalog/cuda.h"
#include "fit/fit.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/gpu/devices.h"

void rule_gpus_left_out(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	const struct target *target = diagnosis->inventory->target;

	if (!stack || stack->inventory->target == target)
		return;

	int oldest = target_oldest_sm(stack->inventory->target);
	struct finding *finding =
		finding_add(&diagnosis->findings, "gpu-arch-unsupported", SEVERITY_WARNING,
	                    "no stack serves every GPU, so this one leaves out %s",
	                    strlist_enumerate(gpu_labels(target_gpus_before(target, oldest))));

	for_each (struct gpu, gpu, stack->inventory->target->gpus)
		finding_show(finding, "it serves %s", gpu_label(gpu));
	finding_leave_out_gpus(finding, diagnosis->inventory, oldest);
}

/* The flags add PTX for the newest architecture. A lone -arch=sm_90a adds plain compute_90 too. */
static const struct gpu_code *code_from_flags(const struct stack *stack)
{
	const struct cuda_release *release = cuda_release_of(stack->toolkit->install.version);
	struct code *ptx =
		MAKE(struct code, CODE_PTX, .arch = *stack->arches.items[stack->arches.count - 1]);
	struct code_list entries = { 0 };

	for_each (struct arch, arch, stack->arches)
		list_add(&entries, MAKE(struct code, CODE_CUBIN, .arch = *arch));
	if (release)
		ptx->format = release->ptx;
	if (stack->arches.count == 1)
		ptx->arch.suffix = "";
	list_add(&entries, ptx);
	return gpu_code_of(entries);
}

/* Building for another machine is common, so this is no more than a warning. */
void rule_arch_fits_gpu(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	struct target here = *diagnosis->inventory->target;

	if (!stack || stack->arch_is_assumed || !diagnosis->request->arches.count ||
	    here.driver_is_given)
		return;
	here.gpus = gpus_with(diagnosis->inventory->gpus, GPU_VISIBLE);

	const struct mismatch *mismatch =
		fit_worst(&(struct needs){ .code = code_from_flags(stack) }, &here);

	if (!mismatch_is_certain(mismatch))
		return;
	finding_add(&diagnosis->findings, mismatch_id(mismatch), SEVERITY_WARNING,
	            "a program built for %s will not run on this machine: it %s",
	            strlist_join(arch_names(stack->arches, "sm_"), ", "), mismatch_text(mismatch))
		->steps = STEPS(step_manual(
		str_fmt("cudacfg flags --nvcc --arch sm_%d", mismatch->gpus.items[0]->sm),
		"build with these to run it here"));
}

static void check_for_ptx(struct diagnosis *diagnosis, const char *path)
{
	const struct inventory *inventory = diagnosis->selection.stack->inventory;
	const struct mismatch *mismatch = fit_worst(
		&(struct needs){ .machine = inventory->machine, path }, inventory->target);

	if (!mismatch || mismatch->kind != MISMATCH_ONLY_PTX)
		return;

	struct finding *finding = finding_add(&diagnosis->findings, mismatch_id(mismatch),
	                                      SEVERITY_WARNING, "%s %s, and some kernels may fail",
	                                      component_of(path)->name, mismatch_text(mismatch));

	finding_show(finding, "%s", describe_file(diagnosis->inventory, path));
	finding->leaves_doubt = true;
	finding->fault.kind = FAULT_ONLY_PTX;
	finding->steps = advice_stack(diagnosis->inventory,
	                              (struct stack_wish){ .arches = diagnosis->request->arches });
}

/* Selection has ruled out a library without any code for a GPU. */
void rule_stack_has_only_ptx(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (stack && stack->cudnn)
		check_for_ptx(diagnosis, cudnn_code_file(stack->cudnn));
	if (stack)
		check_for_ptx(diagnosis, cublas_code_file(stack->toolkit));
}
