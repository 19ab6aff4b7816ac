#include "diagnose/machine/gpu_access.h"

#include <grp.h>

#include "base/text.h"
#include "remedy/blame.h"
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
	/* Without cgroups, only CUDA_VISIBLE_DEVICES keeps a job off other jobs' GPUs. */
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

	list_add(&finding->names, "permissions");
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

/* The reasons why no GPU is usable, the most direct first. A job or image may need no GPU. */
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

/* Without a GPU, a framework falls back to the CPU, but a build assumes an architecture. */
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
