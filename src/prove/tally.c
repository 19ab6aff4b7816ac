#include "prove/tally.h"

/* In lower case, as CUDA, cuDNN, cuBLAS and the frameworks word them. */
#define IN_USE "*busy or unavailable*|*device*unavailable*|*already in use*|*max*clients*reached*"
#define FULL "*out?of?memory*|*outofmemory*|*alloc_failed*|*allocation_failed*|*resource*exhausted*"
#define ALSO_WHEN_FULL "*not_initialized*|*internal_error*|*execution_failed*|*cublas refused*"

enum {
	/* cuDNN 8 and cuBLAS 11 load about this much GPU code when they start. */
	NEARLY_FULL_MIB = 1024
};

static const char *why_busy(struct outcome outcome)
{
	const char *text = str_lower(outcome.detail);
	int free_mib = str_to_int(outcome.free_mib);

	if (outcome.status < STAGE_FAILED || str_has(text, "host_alloc"))
		return NULL;
	if (str_matches(text, IN_USE))
		return "another process holds it, or its compute mode forbids sharing";
	if (free_mib >= 0 && free_mib < NEARLY_FULL_MIB &&
	    str_matches(text, FULL "|" ALSO_WHEN_FULL))
		return str_fmt("only %d MiB of its memory are free", free_mib);
	return free_mib < 0 && str_matches(text, FULL) ? "its memory is full" : NULL;
}

static bool is_worse(enum stage_status status, enum stage_status than)
{
	static const int weights[] = { [STAGE_NOT_RUN] = 0,
		                       [STAGE_PASSED] = 1,
		                       [STAGE_BUSY] = 2,
		                       [STAGE_INCONCLUSIVE] = 3,
		                       [STAGE_FAILED] = 4 };

	return weights[status] > weights[than];
}

static const char *device_label(const struct device_result *device)
{
	return device->name ? str_fmt("GPU %d (%s)", device->index, device->name)
	                    : str_fmt("GPU %d", device->index);
}

void tally_add(struct tally *tally, struct device_result *device, struct outcome outcome)
{
	const char *why = why_busy(outcome);

	if (why)
		outcome =
			(struct outcome){ .status = STAGE_BUSY,
			                  .detail = str_fmt("busy: %s (%s)", why, outcome.detail) };
	if (!tally->lines.count || is_worse(outcome.status, tally->worst.status))
		tally->worst = outcome;
	if (!device->detail || is_worse(outcome.status, device->status)) {
		device->status = outcome.status;
		device->detail = outcome.detail;
	}
	list_add(&tally->lines, str_fmt("%s: %s", device_label(device), outcome.detail));
}

struct device_list devices_passed(struct device_list devices)
{
	struct device_list passed = { 0 };

	for_each (struct device_result, device, devices)
		if (device->status == STAGE_PASSED)
			list_add(&passed, device);
	return passed;
}

void report_busy_devices(struct proof *proof)
{
	struct device_list passed = devices_passed(proof->devices);
	struct strlist labels = { 0 };

	for_each (struct device_result, device, proof->devices)
		if (device->status == STAGE_BUSY)
			list_add(&labels, device_label(device));
	if (!labels.count)
		return;

	struct finding *finding =
		finding_add(&proof->findings, "gpu-busy", SEVERITY_WARNING,
	                    "%s %s busy, and could not be tested", strlist_enumerate(labels),
	                    labels.count > 1 ? "are" : "is");

	finding->steps = STEPS(step_manual(
		"nvidia-smi",
		str_fmt("it shows the processes and the compute mode; verify again when the GPU is "
	                "free%s",
	                passed.count ? str_fmt(", or pass --device %d", passed.items[0]->index)
	                             : "")));
}
