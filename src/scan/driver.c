#include "scan/driver.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/gpus.h"
#include "host/loader.h"
#include "scan/identity.h"
#include "scan/layout.h"
#include "scan/target.h"

#define DRIVER_DIRS                                                                                \
	"/usr/lib/wsl/lib /usr/lib/$M /usr/lib/$M/nvidia/current /usr/lib/$M/nvidia "              \
	"/usr/lib/$M/tegra "                                                                       \
	"/usr/lib64 /usr/lib64/nvidia /usr/lib /run/opengl-driver/lib "                            \
	"/opt/cray/nvidia/default/lib64 "                                                          \
	"/usr/local/nvidia/lib64"

const char *driver_kind_name(enum driver_kind kind)
{
	static const char *const names[] = { "absent", "real", "stub", "compat", "wsl" };

	return names[kind];
}

enum driver_kind driver_library_kind(const struct inventory *inventory, const char *path)
{
	const char *real = fs_real(inventory->machine, path);

	if (!real)
		return DRIVER_ABSENT;

	struct elf_file *file = library_open(inventory, real);
	bool is_stub = is_stub_dir(path_dir(real)) || is_driver_stub(file);

	elf_file_close(file);
	if (is_stub)
		return DRIVER_STUB;
	if (str_starts(real, "/usr/lib/wsl/"))
		return DRIVER_WSL;
	return str_matches(real, "*/compat/*|*/compat_orin/*|*/cuda-compat/*") ? DRIVER_COMPAT
	                                                                       : DRIVER_REAL;
}

const char *driver_installed_library(const struct inventory *inventory)
{
	for_each (const char, dir,
	          layout_dirs(inventory->machine, inventory->platform, "/", DRIVER_DIRS)) {
		enum driver_kind kind =
			driver_library_kind(inventory, path_join(dir, "libcuda.so.1"));

		if (kind == DRIVER_REAL || kind == DRIVER_WSL)
			return path_join(dir, "libcuda.so.1");
	}
	return NULL;
}

/* Driver versions have three digits and then a dot, unlike the "1.1" of WSL's file name. */
static const char *as_driver_version(const char *word)
{
	return str_matches(word, "[1-9][0-9][0-9].[0-9]*") ? str_trim(word) : NULL;
}

static const char *kernel_module_version(struct machine *machine)
{
	const char *line = strlist_first(fs_read_lines(machine, "/proc/driver/nvidia/version"));

	for_each (const char, word, strlist_split(line, " \t"))
		if (as_driver_version(word))
			return word;
	return as_driver_version(
		strlist_first(fs_read_lines(machine, "/sys/module/nvidia/version")));
}

static const char *information(struct strlist lines, const char *key)
{
	for_each (const char, line, lines)
		if (str_starts(line, key))
			return str_trim(line + strlen(key));
	return NULL;
}

static void read_gpus(struct machine *machine, struct gpu_list *gpus)
{
	/* A container sees all its host's GPUs in /proc, but only its own in /dev. */
	bool has_devices = fs_exists(machine, "/dev/nvidiactl");

	for_each (const char, path, fs_glob(machine, "/proc/driver/nvidia/gpus", "*/information")) {
		struct strlist lines = fs_read_lines(machine, path);
		const char *minor = information(lines, "Device Minor:");
		struct gpu *gpu = NEW(struct gpu);

		gpu->name = str_or(information(lines, "Model:"), "Unknown");
		gpu->uuid = information(lines, "GPU UUID:");
		gpu->bus_id = path_name(path_dir(path));
		gpu->sm = gpu_name_to_sm(gpu->name, NULL);
		gpu->visible = !str_eq(information(lines, "GPU Excluded:"), "Yes") &&
		               (!has_devices || !minor ||
		                fs_exists(machine, str_fmt("/dev/nvidia%s", minor)));
		list_add(gpus, gpu);
	}
}

static struct gpu *gpu_named_by(struct gpu_list gpus, const char *entry)
{
	int index = str_to_int(entry);
	struct gpu *match = NULL;

	if (index >= 0)
		return (size_t)index < gpus.count ? gpus.items[index] : NULL;
	for_each (struct gpu, gpu, gpus) {
		if (str_starts(entry, "GPU-") && str_starts(gpu->uuid, entry) && match)
			return NULL;
		if (str_starts(entry, "GPU-") && str_starts(gpu->uuid, entry))
			match = gpu;
	}
	return match;
}

/* Indices count in the order of the PCI bus, which is CUDA's order among GPUs of one model. */
static void apply_visible_devices(const char *setting, struct gpu_list all)
{
	struct gpu_list gpus = { 0 };

	/* Which GPU holds a MIG instance, only the driver knows. */
	if (!setting || str_has(setting, "MIG-"))
		return;
	for_each (struct gpu, gpu, all) {
		if (gpu->visible)
			list_add(&gpus, gpu);
		gpu->visible = false;
	}
	for_each (const char, entry, strlist_fields(setting, ",")) {
		struct gpu *gpu = gpu_named_by(gpus, str_trim(entry));

		if (!gpu)
			break;
		gpu->visible = true;
	}
}

static bool only_driver_can_answer(const struct inventory *inventory, const struct driver *driver)
{
	for_each (struct gpu, gpu, inventory->gpus)
		if (!gpu->sm)
			return true;
	if (inventory->gpus.count && driver->version)
		return false;
	return driver->kernel_version || inventory->platform->is_wsl ||
	       inventory->platform->is_jetson || fs_exists(inventory->machine, "/dev/nvidiactl");
}

static void ask_if_needed(struct inventory *inventory, struct driver *driver)
{
	if (inventory->machine->root || !only_driver_can_answer(inventory, driver))
		return;

	/* Never a libcuda that a variable points to: looking runs nothing that it found. */
	const char *library = driver_installed_library(inventory);

	if (library)
		driver_ask(library, driver, &inventory->gpus);
}

static void find_library(struct inventory *inventory, struct driver *driver)
{
	const struct lookup *lookup = loader_find(inventory->loader, "libcuda.so.1");

	driver->library = lookup->path;

	driver->kind = driver_library_kind(inventory, lookup->path);
	if (driver->kind != DRIVER_STUB)
		driver->library_version = as_driver_version(
			str_after(fs_real(inventory->machine, lookup->path), "libcuda.so."));
	if (driver->kind == DRIVER_COMPAT &&
	    version_compare(version_parse(driver->library_version),
	                    version_parse(driver->kernel_version)) > 0)
		driver->version = driver->library_version;
	else
		driver->version = str_or(driver->kernel_version, driver->library_version);
	if (driver->version)
		driver->cuda = cuda_supported_by(driver->version);
}

static void apply_override(const struct inventory *inventory, struct driver *driver)
{
	const char *override = env_get_raw(inventory->machine, "CONDA_OVERRIDE_CUDA");

	/* Outside a build, a real driver beats what the solver was told to assume. */
	if (!override || (driver->version && !inventory->in_conda_build))
		return;
	driver->cuda = version_first(version_parse(override), 2);
	driver->version = NULL;
	driver->overridden = driver->cuda.count;
}

void driver_scan(struct inventory *inventory)
{
	struct driver *driver = NEW(struct driver);

	driver->kernel_version = kernel_module_version(inventory->machine);
	find_library(inventory, driver);
	read_gpus(inventory->machine, &inventory->gpus);
	ask_if_needed(inventory, driver);
	apply_visible_devices(env_get_raw(inventory->machine, "CUDA_VISIBLE_DEVICES"),
	                      inventory->gpus);
	apply_override(inventory, driver);
	if (driver->library || driver->kernel_version || driver->cuda.count || driver->trouble)
		inventory->driver = driver;
	inventory->target = target_of_machine(inventory);
}
