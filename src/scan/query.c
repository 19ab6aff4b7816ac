/* Asking the system's driver, in a child: a wedged driver blocks its caller for good. */
#include "scan/driver.h"

#include <dlfcn.h>

#include "base/child.h"
#include "base/pool.h"

enum {
	SECONDS_TO_ANSWER = 5,
	NO_DEVICE = 100,
	ATTRIBUTE_MAJOR = 75,
	ATTRIBUTE_MINOR = 76,
};

struct driver_api {
	int (*init)(unsigned flags);
	int (*version)(int *version);
	int (*count)(int *count);
	int (*device)(int *device, int ordinal);
	int (*name)(char *name, int size, int device);
	int (*attribute)(int *value, int attribute, int device);
};

static bool bind_symbol(void *library, const char *name, void *function)
{
	void *address = library ? dlsym(library, name) : NULL;

	memcpy(function, &address, sizeof(address));
	return address;
}

static void print_device(const struct driver_api *api, int ordinal)
{
	char name[256] = "";
	int device;
	int major;
	int minor;

	if (api->device(&device, ordinal) == 0 && api->name(name, sizeof(name) - 1, device) == 0 &&
	    api->attribute(&major, ATTRIBUTE_MAJOR, device) == 0 &&
	    api->attribute(&minor, ATTRIBUTE_MINOR, device) == 0)
		printf("gpu\t%d\t%s\n", major * 10 + minor, name);
}

static int print_answers(void *context)
{
	struct driver_api api;
	int number = 0;

	/* Every GPU, in the order of /proc; the caller applies CUDA_VISIBLE_DEVICES itself. */
	unsetenv("CUDA_VISIBLE_DEVICES");
	setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);

	void *library = dlopen(context, RTLD_LAZY);

	if (!bind_symbol(library, "cuInit", &api.init) ||
	    !bind_symbol(library, "cuDriverGetVersion", &api.version) ||
	    !bind_symbol(library, "cuDeviceGetCount", &api.count) ||
	    !bind_symbol(library, "cuDeviceGet", &api.device) ||
	    !bind_symbol(library, "cuDeviceGetName", &api.name) ||
	    !bind_symbol(library, "cuDeviceGetAttribute", &api.attribute)) {
		printf("trouble\t0\t%s\n", str_or(dlerror(), "it cannot be loaded"));
		return 0;
	}
	if (api.version(&number) == 0)
		printf("cuda\t%d\t-\n", number);
	fflush(stdout);

	int status = api.init(0);

	if (status != 0 && status != NO_DEVICE)
		printf("trouble\t0\tcuInit failed with error %d\n", status);
	if (status == 0 && api.count(&number) == 0)
		for (int ordinal = 0; ordinal < number; ordinal++)
			print_device(&api, ordinal);
	return 0;
}

/* The driver lists only the GPUs that this process may use, so match it to those. */
static void merge_gpus(struct gpu_list answered, struct gpu_list *gpus)
{
	size_t next = 0;

	if (!gpus->count) {
		*gpus = answered;
		return;
	}
	for_each (struct gpu, gpu, *gpus) {
		if (!gpu->visible || next == answered.count)
			continue;
		gpu->name = answered.items[next]->name;
		gpu->sm = answered.items[next++]->sm;
	}
}

void driver_ask(const char *library, struct driver *driver, struct gpu_list *gpus)
{
	struct child child = { .function = print_answers,
		               .context = str_dup(library),
		               .seconds = SECONDS_TO_ANSWER };
	struct child_result result = child_run(&child);
	struct gpu_list answered = { 0 };

	if (!child_succeeded(&result))
		driver->trouble = str_fmt("asking %s %s", library, child_end_text(&result));
	for_each (const char, line, strlist_split(result.output, "\n")) {
		struct strlist fields = strlist_split(line, "\t");
		struct gpu *gpu = NEW(struct gpu);

		if (fields.count != 3)
			continue;
		*gpu = (struct gpu){ .name = fields.items[2],
			             .sm = str_to_int(fields.items[1]),
			             .visible = true };
		if (str_eq(fields.items[0], "gpu"))
			list_add(&answered, gpu);
		else if (str_eq(fields.items[0], "cuda") && driver->kind != DRIVER_COMPAT)
			driver->cuda = version_from_cuda(str_to_int(fields.items[1]));
		else if (str_eq(fields.items[0], "trouble"))
			driver->trouble = fields.items[2];
	}
	merge_gpus(answered, gpus);
}
