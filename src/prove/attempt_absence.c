/* Telling a machine that has no GPU for this process from one whose driver is at fault. */
#include "prove/attempt.h"

#include "base/path.h"
#include "scan/gpu/devices.h"

/*
 * The driver's own faults explain a failure to start better than its error code does. GPUs that are
 * hidden or not granted are no fault here, and their findings only say where they are.
 */
const char *attempt_add_driver_faults(struct attempt *attempt)
{
	const char *first = NULL;

	for_each (struct finding, finding, diagnose_driver(attempt->plan->inventory)) {
		bool is_absence = str_matches(finding->id, "gpu-hidden|container-no-gpu");

		if (is_absence && finding->severity == SEVERITY_ERROR)
			finding->severity = SEVERITY_WARNING;
		if (!is_absence && finding->severity > SEVERITY_NOTE) {
			finding->severity = SEVERITY_ERROR;
			first = str_or(first, finding->message);
		}
		list_add(&attempt->proof->findings, finding);
	}
	return first;
}

const char *refusal_without_gpu(const struct inventory *inventory, const char *failure)
{
	const struct driver *driver = inventory->driver;

	if (!str_starts(failure, "cudaGetDeviceCount") || !driver || driver->kind == DRIVER_STUB ||
	    gpus_with(inventory->gpus, GPU_VISIBLE).count)
		return NULL;
	if (driver->use != DRIVER_OF_HOST && !gpus_with(inventory->gpus, GPU_DENIED).count &&
	    !(driver->use == DRIVER_LEFT_OVER && str_ends(failure, "(error 35)")))
		return NULL;
	return driver->use == DRIVER_LEFT_OVER ? "no kernel module is loaded"
	                                       : "this process was given none";
}

const char *attempt_blame_absence(struct attempt *attempt, const char *symptom)
{
	const char *fault = attempt_add_driver_faults(attempt);
	struct gpu_list visible = gpus_with(attempt->plan->inventory->gpus, GPU_VISIBLE);

	if (!fault && visible.count) {
		const struct gpu *gpu = visible.items[0];
		struct finding *finding =
			finding_add(&attempt->proof->findings, "driver-not-ready", SEVERITY_ERROR,
		                    "the kernel knows %s, but %s", gpu_label(gpu), symptom);

		strlist_add(&finding->evidence,
		            gpu->bus_id ? path_join("/proc/driver/nvidia/gpus", gpu->bus_id)
		                        : gpu->node);
		finding->steps =
			STEPS(step_manual("sudo nvidia-modprobe -u -c 0",
		                          "the files /dev/nvidia* must exist, and be open to you"));
		fault = finding->message;
	}
	attempt->proof->is_unproved = !fault;
	return fault;
}

void attempt_judge_absence(struct attempt *attempt, const char *symptom)
{
	const char *fault = attempt_blame_absence(attempt, symptom);

	attempt_end_stage(attempt, fault ? STAGE_FAILED : STAGE_NOT_RUN,
	                  str_or(fault, str_fmt("no GPU: %s", symptom)));
}
