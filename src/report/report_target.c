#include "report/report_target.h"

#include "base/pool.h"
#include "catalog/arch.h"
#include "scan/gpu/devices.h"

/* The findings that are about a machine's driver. */
#define DRIVER_FAULTS "driver-kernel-mismatch|driver-not-ready|libcuda-not-found|wrong-libcuda"

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? str_dup(text) : NULL;
}

/* Where a report does not say, a library with neither a kernel module nor a GPU is left over. */
static bool driver_is_in_use(const json_t *report)
{
	const json_t *driver = json_object_get(report, "driver");

	if (json_is_true(json_object_get(driver, "overridden")))
		return true;
	if (json_object_get(driver, "in_use"))
		return json_is_true(json_object_get(driver, "in_use"));
	return text_at(driver, "kernel_version") ||
	       json_array_size(json_object_get(report, "gpus"));
}

static const struct driver *read_driver(const json_t *report)
{
	const json_t *object = driver_is_in_use(report) ? json_object_get(report, "driver") : NULL;
	struct driver *driver =
		MAKE(struct driver, .kind = DRIVER_REAL, .version = text_at(object, "version"),
	             .cuda = version_parse(text_at(object, "cuda_version")));

	return driver->version || driver->cuda.count ? driver : NULL;
}

static void read_gpus(const json_t *gpus, struct target *target)
{
	size_t index;
	json_t *gpu;

	json_array_foreach (gpus, index, gpu) {
		struct arch_list arches = { 0 };

		if (json_is_false(json_object_get(gpu, "visible")))
			continue;
		target_add_gpu(target, str_or(text_at(gpu, "name"), "unnamed GPU"),
		               arch_parse(&arches, str_or(text_at(gpu, "arch"), ""), NULL)
		                       ? arches.items[0]->sm
		                       : 0);
		if (json_is_integer(json_object_get(gpu, "index")))
			target->gpus.items[target->gpus.count - 1]->index =
				(int)json_integer_value(json_object_get(gpu, "index"));
	}
	target->gpus = gpus_with(target->gpus, GPU_VISIBLE);
}

static void read_faults(const json_t *findings, struct target *target)
{
	size_t index;
	json_t *finding;

	json_array_foreach (findings, index, finding) {
		struct target_fault *fault = MAKE(struct target_fault, text_at(finding, "id"),
		                                  text_at(finding, "message"));

		if (str_eq(text_at(finding, "severity"), "error") && fault->message &&
		    str_matches(fault->id, DRIVER_FAULTS))
			list_add(&target->faults, fault);
	}
}

struct target *target_of_report(const json_t *report)
{
	const json_t *host = json_object_get(report, "host");
	struct target *target = MAKE(
		struct target, .hostname = text_at(host, "hostname"),
		.processor = text_at(host, "arch"), .glibc = version_parse(text_at(host, "glibc")),
		.page_size = (long)json_integer_value(json_object_get(host, "page_size")),
		.driver = read_driver(report), .is_reported = true, .driver_is_given = true);

	read_gpus(json_object_get(report, "gpus"), target);
	/* A report that was itself made for another target says nothing of its machine's faults. */
	if (!json_is_true(json_object_get(json_object_get(report, "target"), "given")))
		read_faults(json_object_get(report, "findings"), target);
	return target;
}

const char *target_type_error(const json_t *report)
{
	static const struct {
		const char *parent, *key;
		json_type type;
		const char *wanted;
	} values[] = {
		{ NULL, "driver", JSON_OBJECT, "an object" },
		{ NULL, "gpus", JSON_ARRAY, "an array" },
		{ "host", "glibc", JSON_STRING, "a string" },
		{ "host", "page_size", JSON_INTEGER, "a whole number" },
		{ "driver", "version", JSON_STRING, "a string" },
		{ "driver", "cuda_version", JSON_STRING, "a string" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		const json_t *parent =
			values[i].parent ? json_object_get(report, values[i].parent) : report;
		const json_t *value = json_object_get(parent, values[i].key);

		if (value && !json_is_null(value) && json_typeof(value) != values[i].type)
			return str_fmt("its \"%s\" is not %s", values[i].key, values[i].wanted);
	}
	return NULL;
}
