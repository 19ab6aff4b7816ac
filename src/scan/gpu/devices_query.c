/* Asking the driver, in a child: a wedged driver blocks its caller for good. */
#include "scan/gpu/devices.h"

#include <limits.h>

#include "base/child.h"
#include "base/pool.h"
#include "base/symbol.h"

enum {
	/* Without persistence mode, cuInit starts every GPU, and each takes seconds. */
	SECONDS_TO_ANSWER = 60,
	NO_DEVICE = 100,
	INVALID_DEVICE = 101, /* also the answer to a mask that names a GPU twice */
	ATTRIBUTE_MAJOR = 75,
	ATTRIBUTE_MINOR = 76,
	UUID_BYTES = 16,
};

struct driver_api {
	int (*init)(unsigned flags);
	int (*version)(int *version);
	int (*count)(int *count);
	int (*device)(int *device, int ordinal);
	int (*name)(char *name, int size, int device);
	int (*attribute)(int *value, int attribute, int device);
	int (*bus_id)(char *text, int size, int device); /* these two may be NULL */
	int (*uuid)(unsigned char *bytes, int device);
};

static const char *uuid_of(const struct driver_api *api, int device)
{
	unsigned char bytes[UUID_BYTES];
	struct strbuf text = { 0 };

	if (!api->uuid || api->uuid(bytes, device) != 0)
		return "";
	for (int i = 0; i < UUID_BYTES; i++)
		strbuf_addf(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
	return str_fmt("GPU-%s", strbuf_text(&text));
}

static void print_device(const struct driver_api *api, int ordinal)
{
	char name[256] = "";
	char bus_id[32] = "";
	int device;
	int major;
	int minor;

	if (api->device(&device, ordinal) != 0 || api->name(name, sizeof(name) - 1, device) != 0 ||
	    api->attribute(&major, ATTRIBUTE_MAJOR, device) != 0 ||
	    api->attribute(&minor, ATTRIBUTE_MINOR, device) != 0)
		return;
	if (api->bus_id)
		api->bus_id(bus_id, sizeof(bus_id) - 1, device);
	printf("gpu\t%d\t%s\t%s\t%s\n", major * 10 + minor, str_lower(bus_id), uuid_of(api, device),
	       name);
}

static int print_answers(void *context)
{
	void *library = dlopen(context, RTLD_LAZY);
	struct driver_api api = { 0 };
	int number = 0;

	if (!library || !symbol_bind(library, "cuInit", &api.init) ||
	    !symbol_bind(library, "cuDriverGetVersion", &api.version) ||
	    !symbol_bind(library, "cuDeviceGetCount", &api.count) ||
	    !symbol_bind(library, "cuDeviceGet", &api.device) ||
	    !symbol_bind(library, "cuDeviceGetName", &api.name) ||
	    !symbol_bind(library, "cuDeviceGetAttribute", &api.attribute)) {
		printf("trouble\t%s\n", str_or(dlerror(), "it cannot be loaded"));
		return 0;
	}
	symbol_bind(library, "cuDeviceGetPCIBusId", &api.bus_id);
	symbol_bind(library, "cuDeviceGetUuid", &api.uuid);
	if (api.version(&number) == 0)
		printf("cuda\t%d\n", number);
	fflush(stdout);

	int status = api.init(0);

	if (status != 0 && status != NO_DEVICE && !(status == INVALID_DEVICE && getenv(GPU_MASK)))
		printf("trouble\tcuInit failed with error %d\n", status);
	if (status == 0 && api.count(&number) == 0)
		for (int ordinal = 0; ordinal < number; ordinal++)
			print_device(&api, ordinal);
	return 0;
}

static struct gpu *answered_gpu(struct strlist fields, size_t index)
{
	return MAKE(struct gpu, .sm = str_to_int(fields.items[1]),
	            .bus_id = *fields.items[2] ? fields.items[2] : NULL,
	            .uuid = *fields.items[3] ? fields.items[3] : NULL, .name = fields.items[4],
	            .index = (int)index);
}

/* Lower is a better match. A listed GPU that is visible has been matched already. */
static int distance(const struct gpu *listed, const struct gpu *answered)
{
	if (listed->access == GPU_VISIBLE)
		return INT_MAX;
	if (str_eq(listed->bus_id, answered->bus_id) || str_eq(listed->uuid, answered->uuid))
		return 0;
	if (listed->access != GPU_MASKED && listed->access != GPU_NOT_OFFERED)
		return INT_MAX;
	return str_starts(answered->name, listed->name) ? 1 : listed->sm ? INT_MAX : 2;
}

static void adopt(struct gpu_list *gpus, struct gpu *answered)
{
	struct gpu *listed = NULL;

	for_each (struct gpu, gpu, *gpus)
		if (distance(gpu, answered) < (listed ? distance(listed, answered) : INT_MAX))
			listed = gpu;
	if (!listed) {
		list_add(gpus, answered);
		return;
	}
	answered->bus_id = str_or(listed->bus_id, answered->bus_id);
	answered->uuid = str_or(answered->uuid, listed->uuid);
	answered->node = listed->bus_id ? listed->node : NULL;
	*listed = *answered;
}

/* The driver lists the GPUs that this process sees, in CUDA's order, and no others. */
static void merge_gpus(struct inventory *inventory, struct gpu_list answered)
{
	bool has_mask = env_get_raw(inventory->machine, GPU_MASK);

	for_each (struct gpu, gpu, gpus_with(inventory->gpus, GPU_VISIBLE))
		gpu->access = has_mask ? GPU_MASKED : GPU_NOT_OFFERED;
	for_each (struct gpu, gpu, answered)
		adopt(&inventory->gpus, gpu);
	inventory->gpus_are_guessed = false;
	if (answered.count)
		inventory->unbound_gpu = NULL;
}

void driver_ask(struct inventory *inventory, struct driver *driver)
{
	struct child child = { .function = print_answers,
		               .context = str_dup(fs_real(inventory->machine, driver->library)),
		               .seconds = SECONDS_TO_ANSWER,
		               .if_slow = str_fmt("waiting up to %d s for the driver to start",
		                                  SECONDS_TO_ANSWER) };
	struct child_result result = child_run(&child);
	struct gpu_list answered = { 0 };

	if (!child_succeeded(&result))
		driver->trouble = str_fmt("the query to the driver (%s) %s", driver->library,
		                          child_end_text(&result));
	for_each (const char, line, strlist_split(result.output, "\n")) {
		struct strlist fields = strlist_fields(line, "\t");

		if (fields.count == 5 && str_eq(fields.items[0], "gpu"))
			list_add(&answered, answered_gpu(fields, answered.count));
		else if (str_starts(line, "cuda\t"))
			driver->cuda = version_from_cuda(str_to_int(fields.items[1]));
		else if (str_starts(line, "trouble\t"))
			driver->trouble = fields.items[1];
	}
	if (!driver->trouble)
		merge_gpus(inventory, answered);
}
