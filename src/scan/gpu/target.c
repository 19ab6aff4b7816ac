#include "scan/gpu/target.h"

#include "base/pool.h"
#include "catalog/arch.h"
#include "catalog/gpus.h"
#include "scan/gpu/devices.h"

enum {
	/* Smaller numbers are taken for CUDA versions, which people confuse with drivers. */
	FIRST_DRIVER_BRANCH = 100,
	LAST_DRIVER_BRANCH = 9999,
};

struct target *target_of_machine(const struct inventory *inventory)
{
	const struct driver *driver = inventory->driver;
	struct target *target = NEW(struct target);

	target->hostname = inventory->platform->hostname;
	target->processor = inventory->platform->processor->name;
	target->glibc = inventory->platform->glibc;
	target->page_size = inventory->platform->page_size;
	if (driver && (driver->use == DRIVER_IN_USE || driver->overridden))
		target->driver = driver;
	target->gpus = gpus_with(inventory->gpus, GPU_VISIBLE);
	target->gpus_are_guessed = inventory->gpus_are_guessed;
	return target;
}

void target_forget_gpus(struct target *target)
{
	target->gpus = (struct gpu_list){ 0 };
	target->gpus_are_given = true;
	target->gpus_are_guessed = false;
}

bool target_can_spare(const struct target *target, const struct gpu *gpu)
{
	for_each (struct gpu, other, target->gpus)
		if (gpu->sm && other->sm > gpu->sm && !target->gpus_are_given &&
		    (gpu_is_display_card(gpu->name) || !gpu_is_display_card(other->name)))
			return true;
	return false;
}

struct target *target_from_sm(const struct target *target, int sm)
{
	struct target *narrower = COPY(target);

	narrower->gpus = (struct gpu_list){ 0 };
	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm >= sm || !target_can_spare(target, gpu))
			list_add(&narrower->gpus, gpu);
	return narrower;
}

struct gpu_list target_gpus_before(const struct target *target, int sm)
{
	struct gpu_list older = { 0 };

	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm && gpu->sm < sm)
			list_add(&older, gpu);
	return older;
}

struct gpu_list target_gpus_from(const struct target *target, int sm)
{
	struct gpu_list gpus = { 0 };

	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm >= sm)
			list_add(&gpus, gpu);
	return gpus;
}

bool target_set_driver(struct target *target, const char *text, struct error *error)
{
	const char *word = str_lower(str_trim(text));
	const char *number = str_or(str_skip(word, "r"), word);
	struct version version = version_parse(number);
	struct driver *driver = NEW(struct driver);

	target->driver_is_given = true;
	target->faults = (struct target_fault_list){ 0 };
	target->driver = NULL;
	target->lacks_driver = str_eq(word, "none");
	if (target->lacks_driver) {
		target_forget_gpus(target);
		return true;
	}
	if (!version.count || number[strspn(number, "0123456789.")] || str_ends(number, ".") ||
	    str_has(number, "..") || version.part[0] > LAST_DRIVER_BRANCH)
		return fail(error,
		            "--driver takes a branch such as 535, a version such as 535.216.03, or "
		            "none; not '%s'",
		            text);
	if (version.part[0] < FIRST_DRIVER_BRANCH)
		return fail(error,
		            "--driver: '%s' is a CUDA version; give the driver's own, such as 535, "
		            "which nvidia-smi shows as Driver Version",
		            text);
	*driver = (struct driver){ .kind = DRIVER_REAL,
		                   .version = number,
		                   .cuda = cuda_supported_by(number) };
	target->driver = driver;
	return true;
}

void target_add_gpu(struct target *target, const char *name, int sm)
{
	list_add(&target->gpus,
	         MAKE(struct gpu, .name = name, .sm = sm, .index = (int)target->gpus.count));
}

int target_driver_needed(const struct target *target, struct version cuda)
{
	int branch = version_parse(driver_needed_by(cuda)).part[0];

	for_each (struct gpu, gpu, target->gpus)
		if (arch_first_driver(gpu->sm) > branch)
			branch = arch_first_driver(gpu->sm);
	return branch;
}

int target_oldest_sm(const struct target *target)
{
	int oldest = 0;

	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm && (!oldest || gpu->sm < oldest))
			oldest = gpu->sm;
	return oldest;
}

const char *gpu_label(const struct gpu *gpu)
{
	if (!gpu->name)
		return str_fmt("sm_%d", gpu->sm);
	return gpu->sm ? str_fmt("the %s (sm_%d)", gpu->name, gpu->sm)
	               : str_fmt("the %s", gpu->name);
}

struct strlist gpu_labels(struct gpu_list gpus)
{
	struct strlist labels = { 0 };

	for_each (struct gpu, gpu, gpus)
		strlist_add_new(&labels, gpu_label(gpu));
	return labels;
}

/* "the Tesla T4", or "the target" for a GPU without a name. */
static const char *gpu_name(const struct gpu *gpu)
{
	return gpu->name ? str_fmt("the %s", gpu->name) : "the target";
}

const char *gpus_stated(struct gpu_list gpus)
{
	struct strlist clauses = { 0 };
	struct strlist nameless = { 0 };

	for_each (struct gpu, gpu, gpus)
		if (gpu->name)
			strlist_add_new(&clauses, str_fmt("%s is sm_%d", gpu_name(gpu), gpu->sm));
		else
			strlist_add_new(&nameless, gpu_label(gpu));
	if (nameless.count)
		list_add(&clauses, str_fmt("the target %s %s", nameless.count > 1 ? "has" : "is",
		                           strlist_enumerate(nameless)));
	return strlist_enumerate(clauses);
}

const char *driver_label(const struct driver *driver)
{
	if (driver->version)
		return str_fmt("driver %s", driver->version);
	if (driver->cuda.count)
		return str_fmt("a driver for CUDA %s", version_label(driver->cuda));
	return driver->kind == DRIVER_STUB ? "a stub in place of a driver"
	                                   : "a driver of unknown version";
}

const char *target_label(const struct target *target)
{
	struct version branch = version_parse(target->driver ? target->driver->version : NULL);

	return strlist_join(
		STRLIST(target->gpus.count ? strlist_enumerate(gpu_labels(target->gpus)) : NULL,
	                branch.count ? str_fmt("driver %d", branch.part[0]) : NULL),
		" with ");
}
