#include "diagnose/machine/gpu_access.h"

#include <grp.h>

#include "base/text.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "scan/binary/gpucode.h"
#include "scan/gpu/devices.h"
#include "scan/python/python.h"

static void explain_mask(struct finding *finding, const struct inventory *inventory,
                         struct gpu_list gpus)
{
	struct machine *machine = inventory->machine;
	const char *mask = env_get_raw(machine, GPU_MASK);

	finding_show(finding,
	             GPU_MASK " is '%s'; the GPUs here have numbers up to %zu, and "
	                      "none may be named twice",
	             mask, gpus.count - 1);
	blame_variable(finding, machine, GPU_MASK, mask);
	finding->steps = STEPS(step_set_variable(GPU_MASK, NULL));
	if (finding->evidence.count > 1)
		return;
	finding_show(finding, "no start-up file sets it, so it comes from %s",
	             env_get(machine, "SLURM_JOB_ID")
	                     ? "Slurm or the job's script"
	                     : "this shell, or the program that started it");
	/* Without cgroups, the mask is all that keeps a job off the GPUs of others. */
	if (env_get(machine, "SLURM_JOB_ID"))
		finding->steps =
			STEPS(step_advise("ask for a GPU with --gres=gpu:1, and leave " GPU_MASK
		                          " as Slurm sets it"));
}

static void explain_permissions(struct finding *finding, const struct inventory *inventory,
                                struct gpu_list gpus)
{
	const char *node = gpus.items[0]->node;
	struct stat status = { 0 };
	const struct group *group =
		fs_stat(inventory->machine, node, &status) ? getgrgid(status.st_gid) : NULL;

	finding_show(finding, "%s has mode %03o", node, status.st_mode & ACCESSPERMS);
	if (group && status.st_gid && (status.st_mode & S_IWGRP))
		finding->steps = STEPS(step_manual(str_fmt("sudo usermod -aG %s \"$USER\"",
		                                           shell_quote(str_dup(group->gr_name))),
		                                   "then log in again"));
	else
		finding->steps = STEPS(step_advise("ask an administrator for access to %s", node));
}

static void explain_job(struct finding *finding, const struct inventory *inventory,
                        struct gpu_list gpus)
{
	finding_show(finding, "access to %s is denied", gpus.items[0]->node);
	finding->steps = STEPS(step_advise(
		"ask the scheduler for a GPU%s",
		env_get(inventory->machine, "SLURM_JOB_ID") ? ", with --gres=gpu:1" : ""));
}

static void explain_revocation(struct finding *finding, const struct inventory *inventory,
                               struct gpu_list gpus)
{
	(void)inventory;
	finding_show(finding,
	             "%s and /dev/nvidiactl exist, but its cgroup denies them; a reload of "
	             "the host's systemd can do that to a running container",
	             gpus.items[0]->node);
	finding->steps = STEPS(step_advise("start the container again, with a GPU"));
}

static void explain_offer(struct finding *finding, const struct inventory *inventory,
                          struct gpu_list gpus)
{
	(void)inventory;
	finding_show(finding, "it does not list %s", gpu_label(gpus.items[0]));
	finding->steps = STEPS(step_manual(
		"nvidia-smi",
		"a GPU in MIG mode needs an instance, and one that has failed needs a restart"));
}

static void explain_container(struct finding *finding, const struct inventory *inventory,
                              struct gpu_list gpus)
{
	for_each (struct gpu, gpu, gpus)
		strlist_add_new(&finding->evidence, str_fmt("the host has %s", gpu_label(gpu)));
	finding->steps = STEPS(step_advise(
		"%s", platform_is_apptainer(inventory->platform)
			      ? "start the container with --nv"
			      : "start the container with a GPU: docker run --gpus all, or a limit "
				"of nvidia.com/gpu in Kubernetes; an image build has none"));
}

/* What keeps every GPU away, the nearest cause first. A job or an image may not want one. */
static const struct obstacle {
	enum gpu_access access;
	bool is_fault;
	const char *id;
	const char *message;
	void (*explain)(struct finding *finding, const struct inventory *inventory,
	                struct gpu_list gpus);
} obstacles[] = {
	{ GPU_MASKED, true, "gpu-hidden", GPU_MASK " hides every GPU", explain_mask },
	{ GPU_DENIED, false, "gpu-hidden", "this job was given none of the machine's GPUs",
	  explain_job },
	{ GPU_REVOKED, true, "container-no-gpu", "this container has lost access to its GPUs",
	  explain_revocation },
	{ GPU_FORBIDDEN, true, "driver-not-ready", "this user may not open any GPU",
	  explain_permissions },
	{ GPU_NOT_OFFERED, true, "driver-not-ready", "the driver offers no GPU", explain_offer },
	{ GPU_NOT_GRANTED, false, "container-no-gpu", "this container was given no GPU",
	  explain_container },
};

static bool is_gpu_required(const struct diagnosis *diagnosis)
{
	return diagnosis->request && diagnosis->request->needs_gpu;
}

/* A framework would fall back to the CPU. A build goes on, for an architecture that is assumed. */
static enum severity severity_of(const struct diagnosis *diagnosis, const struct obstacle *obstacle)
{
	const struct inventory *inventory = diagnosis->inventory;

	if (is_gpu_required(diagnosis))
		return SEVERITY_ERROR;
	if (!obstacle->is_fault || inventory->target->gpus_are_given || inventory->in_conda_build)
		return SEVERITY_NOTE;
	return python_uses_cuda(inventory->python) ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static bool report_obstacle(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	bool is_hosts = inventory->driver && inventory->driver->use == DRIVER_OF_HOST;

	for (const struct obstacle *obstacle = obstacles;
	     obstacle < obstacles + ARRAY_SIZE(obstacles); obstacle++) {
		struct gpu_list gpus = gpus_with(inventory->gpus, obstacle->access);

		if (gpus.count || (is_hosts && obstacle->access == GPU_NOT_GRANTED)) {
			obstacle->explain(finding_add(&diagnosis->findings, obstacle->id,
			                              severity_of(diagnosis, obstacle), "%s",
			                              obstacle->message),
			                  inventory, gpus);
			return true;
		}
	}
	return false;
}

static void report_no_gpu(struct diagnosis *diagnosis)
{
	const struct target *target = diagnosis->inventory->target;
	bool has_driver =
		target->driver && (target->driver_is_given || target->driver->kernel_version);
	struct finding *finding = finding_add(
		&diagnosis->findings, has_driver ? "driver-not-ready" : "libcuda-not-found",
		SEVERITY_ERROR, "a GPU is required, and none is visible");

	if (target->driver_is_given) {
		finding_show(finding, "the target has none");
		finding->steps = STEPS(step_advise(
			"name one with --gpu, or give the report of a machine that has one"));
		return;
	}
	finding_show(finding, "%s",
	             has_driver ? "the driver lists no GPU that this process may use"
	                        : "no NVIDIA kernel module is loaded");
	finding->steps = STEPS(step_manual(
		"nvidia-smi", "if this fails too, run on a machine with a GPU and its driver"));
}

void rule_gpu_visible(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	bool is_elsewhere = inventory->target->driver_is_given;

	if (is_elsewhere ? inventory->target->gpus.count
	                 : gpus_with(inventory->gpus, GPU_VISIBLE).count)
		return;
	if ((is_elsewhere || !report_obstacle(diagnosis)) && is_gpu_required(diagnosis))
		report_no_gpu(diagnosis);
}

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
static enum code_fit fit_of_flags(const struct stack *stack, struct code_target place)
{
	const struct arch *newest = stack->arches.items[stack->arches.count - 1];
	const struct cuda_release *release = cuda_release_of(stack->toolkit->install.version);
	struct code ptx = { .kind = CODE_PTX, .arch = *newest };

	if (any_cubin_runs_on(stack->arches, &place))
		return FIT_NATIVE;
	if (release)
		ptx.format = release->ptx;
	if (stack->arches.count == 1)
		ptx.arch.suffix = "";
	return code_fit(&ptx, &place);
}

static struct finding *report_unreached(struct diagnosis *diagnosis, const struct stack *stack,
                                        const struct gpu *gpu)
{
	const struct target *target = diagnosis->inventory->target;
	const char *arches = strlist_join(arch_names(stack->arches, "sm_"), ", ");
	enum code_fit fit = fit_of_flags(stack, code_target_of(target, gpu->sm));

	if (fit == FIT_NONE)
		return finding_add(&diagnosis->findings, "gpu-arch-unsupported", SEVERITY_WARNING,
		                   "code for %s will not run on this machine's GPU", arches);
	if (fit != FIT_NEWER_DRIVER)
		return NULL;
	return finding_add(&diagnosis->findings, "driver-too-old", SEVERITY_WARNING,
	                   "code for %s runs on this machine's GPU only as PTX, and %s cannot "
	                   "compile the PTX of CUDA %s",
	                   arches, driver_label(target->driver),
	                   version_label(stack->toolkit->install.version));
}

/* Building for another machine is common, so this is no more than a warning. */
void rule_arch_fits_gpu(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (!stack || stack->arch_is_assumed || !diagnosis->request->arches.count ||
	    diagnosis->inventory->target->driver_is_given)
		return;
	for_each (struct gpu, gpu, gpus_with(diagnosis->inventory->gpus, GPU_VISIBLE)) {
		struct finding *finding = gpu->sm ? report_unreached(diagnosis, stack, gpu) : NULL;

		if (!finding)
			continue;
		finding_show(finding, "%s is sm_%d", gpu->name, gpu->sm);
		finding->steps =
			STEPS(step_manual(str_fmt("cudacfg flags --nvcc --arch sm_%d", gpu->sm),
		                          "build with these to run it here"));
		return;
	}
}

/* Selection has ruled out a library without any code for a GPU. */
void rule_stack_has_only_ptx(struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->selection.stack;
	struct strlist files = stack ? STRLIST(stack->cudnn ? cudnn_code_file(stack->cudnn) : NULL,
	                                       cublas_code_file(stack->toolkit))
	                             : (struct strlist){ 0 };

	for_each (const char, path, files) {
		struct gpu_list gpus = gpus_with_fit(stack->inventory->machine, path,
		                                     stack->inventory->target, FIT_PTX);

		if (!gpus.count)
			continue;

		struct finding *finding =
			finding_add(&diagnosis->findings, "gpu-arch-unsupported", SEVERITY_WARNING,
		                    "%s is %s, so the first start is slow while the driver "
		                    "compiles the PTX, and some kernels may fail",
		                    component_of(path)->name,
		                    gpu_code_beside(stack->inventory->machine, path, gpus));
		struct stack_wish wish = { .arches = diagnosis->request->arches };

		finding_show(finding, "%s", describe_file(diagnosis->inventory, path));
		finding->leaves_doubt = true;
		finding->cause = "only PTX";
		finding->steps = advice_stack(diagnosis->inventory, wish);
	}
}
