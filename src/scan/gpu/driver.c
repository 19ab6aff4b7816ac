#include "scan/gpu/driver.h"

#include <jansson.h>

#include "base/path.h"
#include "base/pool.h"
#include "host/loader.h"
#include "scan/binary/identity.h"
#include "scan/gpu/devices.h"
#include "scan/gpu/target.h"
#include "scan/installs/layout.h"

#define DRIVER_DIRS                                                                                \
	"/usr/lib/wsl/lib /usr/lib/$M /usr/lib/$M/nvidia/current /usr/lib/$M/nvidia "              \
	"/usr/lib/$M/tegra /usr/lib64 /usr/lib64/nvidia /usr/lib /run/opengl-driver/lib "          \
	"/opt/cray/nvidia/default/lib64 /usr/local/nvidia/lib64"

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
	struct strlist dirs = layout_dirs(inventory->platform, "/", DRIVER_DIRS);

	strlist_add_all(&dirs, fs_glob(inventory->machine, "/usr/lib/wsl/drivers", "*"));
	for_each (const char, dir, dirs) {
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

static const char *version_in_name(struct machine *machine, const char *path)
{
	return as_driver_version(str_after(fs_real(machine, path), ".so."));
}

/* A restart helps only if the module that it would load is the library's. */
bool driver_awaits_restart(const struct inventory *inventory, const struct driver *driver)
{
	for_each (const char, prefix,
	          STRLIST("/usr/src/nvidia-", "/var/lib/dkms/nvidia/",
	                  "/var/lib/dkms/nvidia-current/"))
		if (fs_exists(inventory->machine, str_fmt("%s%s", prefix, driver->library_version)))
			return true;
	return false;
}

static const char *kernel_branch(const struct driver *driver)
{
	return version_text(version_first(version_parse(driver->kernel_version), 1));
}

bool driver_refuses_kernel(const struct driver *driver)
{
	return driver->serves.count && driver->kernel_version &&
	       !strlist_has(driver->serves, kernel_branch(driver));
}

/* .note.cuda.fwd_compatibility holds JSON. */
static void read_compat_note(const struct inventory *inventory, struct driver *driver)
{
	struct elf_file *file = library_open(inventory, driver->library);
	json_t *note = json_loads(str_or(elf_file_note(file, "NVIDIA Corporation"), ""), 0, NULL);
	size_t index;
	json_t *branch;

	elf_file_close(file);
	json_array_foreach (json_object_get(note, "driver"), index, branch)
		list_add(&driver->serves, str_fmt("%lld", json_integer_value(branch)));
	driver->cuda = version_parse(json_string_value(json_object_get(note, "CUDA version")));
	json_decref(note);
}

/*
 * A container runtime may mount cuda-compat in the system's folder, beside the host's own library.
 * An upgrade without a restart leaves a newer library there too, but it replaces NVML as well.
 */
static bool is_mounted_compat(const struct inventory *inventory, const struct driver *driver)
{
	struct machine *machine = inventory->machine;
	const char *dir = path_dir(fs_real(machine, driver->library));

	if (driver_refuses_kernel(driver) || driver_awaits_restart(inventory, driver) ||
	    str_eq(version_in_name(machine, path_join(dir, "libnvidia-ml.so.1")),
	           driver->library_version))
		return false;
	return driver->serves.count ||
	       (fs_exists(machine, str_fmt("%s/libcuda.so.%s", dir, driver->kernel_version)) &&
	        platform_enclosure(inventory->platform) != ENCLOSURE_HOST);
}

static bool is_newer_than_kernel(const struct driver *driver)
{
	return driver->library_version &&
	       version_compare(version_parse(driver->library_version),
	                       version_parse(driver->kernel_version)) > 0;
}

void driver_read_library(const struct inventory *inventory, struct driver *driver, const char *path)
{
	driver->library = path;
	driver->kind = driver_library_kind(inventory, path);
	if (driver->kind != DRIVER_STUB)
		driver->library_version = version_in_name(inventory->machine, path);
	if (is_newer_than_kernel(driver) || driver->kind == DRIVER_COMPAT)
		read_compat_note(inventory, driver);
}

static void find_library(struct inventory *inventory, struct driver *driver)
{
	driver_read_library(inventory, driver,
	                    loader_find(inventory->loader, "libcuda.so.1")->path);

	bool is_newer = is_newer_than_kernel(driver);

	if (is_newer && driver->kernel_version && driver->kind == DRIVER_REAL &&
	    is_mounted_compat(inventory, driver))
		driver->kind = DRIVER_COMPAT;

	/* Jetson's compat library has no version in its name. */
	if (driver->kind == DRIVER_COMPAT && !driver_refuses_kernel(driver) &&
	    (is_newer || !driver->library_version))
		driver->version = driver->library_version;
	else
		driver->version = str_or(driver->kernel_version, driver->library_version);
	if (driver->version && (!driver->cuda.count || driver->version != driver->library_version))
		driver->cuda = cuda_supported_by(driver->version);
}

static enum driver_use use_of(const struct inventory *inventory, const struct driver *driver)
{
	const struct platform *platform = inventory->platform;

	if (driver->kernel_version && !driver->library && platform_is_apptainer(platform))
		return DRIVER_OF_HOST;
	if (platform->is_wsl || (platform->is_jetson && has_gpu_devices(inventory)))
		return DRIVER_IN_USE;
	/* A sandbox may hide the module. On a host, nodes without one are left over too. */
	if (!driver->kernel_version)
		return has_gpu_devices(inventory) && platform_enclosure(platform) != ENCLOSURE_HOST
		               ? DRIVER_IN_USE
		               : DRIVER_LEFT_OVER;
	if (has_gpu_devices(inventory))
		return DRIVER_IN_USE;

	enum enclosure enclosure = platform_enclosure(platform);
	bool has_library = (driver->library && driver->kind != DRIVER_COMPAT) ||
	                   driver_installed_library(inventory);

	return enclosure == ENCLOSURE_CONTAINER || (enclosure == ENCLOSURE_UNKNOWN && !has_library)
	               ? DRIVER_OF_HOST
	               : DRIVER_IN_USE;
}

/* The working folder may be root's clone of a repository, so a library in it is not trusted. */
static bool may_be_asked(const struct inventory *inventory, const struct driver *driver)
{
	struct machine *machine = inventory->machine;
	const char *real = fs_real(machine, driver->library);

	if (machine->root || driver->kind == DRIVER_STUB || !fs_is_roots_alone(machine, real))
		return false;
	return !path_within(real, machine->cwd) || str_eq(machine->cwd, "/") ||
	       fs_same(machine, real, driver_installed_library(inventory));
}

/* The module may be loaded only on demand, which cuInit then does. */
static void look_for_unbound_gpu(struct inventory *inventory, struct driver *driver)
{
	if (driver->kind != DRIVER_REAL ||
	    platform_enclosure(inventory->platform) == ENCLOSURE_CONTAINER)
		return;
	inventory->unbound_gpu = gpu_on_bus(inventory->machine);
	if (inventory->unbound_gpu)
		driver->use = DRIVER_IN_USE;
}

static void find_gpus(struct inventory *inventory, struct driver *driver)
{
	driver->use = use_of(inventory, driver);
	if (driver->use == DRIVER_LEFT_OVER)
		look_for_unbound_gpu(inventory, driver);

	bool is_clear = gpus_read(inventory, driver) && driver->cuda.count;

	if (!is_clear && driver->use == DRIVER_IN_USE && may_be_asked(inventory, driver))
		driver_ask(inventory, driver);
}

static void apply_override(const struct inventory *inventory, struct driver *driver)
{
	const char *override = env_get_raw(inventory->machine, "CONDA_OVERRIDE_CUDA");

	/* Outside a build, a real driver beats what the solver was told to assume. */
	if (!override ||
	    (driver->version && driver->use == DRIVER_IN_USE && !inventory->in_conda_build))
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
	find_gpus(inventory, driver);
	apply_override(inventory, driver);
	if (driver->library || driver->kernel_version || driver->cuda.count || driver->trouble)
		inventory->driver = driver;
	inventory->target = target_of_machine(inventory);
}
