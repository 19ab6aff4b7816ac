/* Rules about the driver. No driver and no GPU is a healthy build host. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "base/text.h"
#include "scan/driver.h"

static const char *why_wrong(const struct inventory *inventory, const struct driver *driver)
{
	struct version library = version_parse(driver->library_version);
	struct version kernel = version_parse(driver->kernel_version);

	if (driver->kind == DRIVER_STUB)
		return "a link-time stub, which fails every call";
	if (driver->kind == DRIVER_COMPAT && library.count && version_compare(library, kernel) < 0)
		return str_fmt("cuda-compat %s, which is older than the kernel's driver %s",
		               driver->library_version, driver->kernel_version);
	if (driver->kind == DRIVER_REAL &&
	    fs_exists(inventory->machine, "/usr/lib/wsl/lib/libcuda.so.1"))
		return "a Linux driver, but WSL needs the one in /usr/lib/wsl/lib";
	for_each (struct gpu, gpu, inventory->gpus)
		if (driver->kind == DRIVER_COMPAT && str_has(gpu->name, "GeForce") &&
		    version_compare(library, kernel) > 0)
			return str_fmt("cuda-compat, which does not support a %s", gpu->name);
	return NULL;
}

static bool check_library_kind(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *why = why_wrong(inventory, driver);

	if (!why)
		return false;

	/* With no GPU, a stub is how some builds get their test programs to start. */
	bool has_victim = driver->kernel_version || inventory->gpus.count ||
	                  driver_installed_library(inventory);
	struct finding *finding = finding_add(&diagnosis->findings, "wrong-libcuda",
	                                      has_victim ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "the loader's libcuda.so.1 is %s", why);
	const struct lookup *lookup = loader_find(inventory->loader, "libcuda.so.1");
	const char *real = driver_installed_library(inventory);

	finding_show(finding, "%s wins by %s", lookup->path, lookup->via);
	if (real)
		finding_show(finding, "the real driver is %s", real);
	if (won_by_variable(lookup))
		blame_search(finding, inventory->machine, lookup);
	else if (real)
		finding->fix = fix_by_prepending("LD_LIBRARY_PATH", STRLIST(path_dir(real)));
	else
		finding->fix = str_fmt("sudo rm %s && sudo ldconfig", shell_quote(lookup->path));
	return true;
}

static void report_no_library(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *real = driver_installed_library(inventory);
	/* A container that was given no GPU still sees the host's module in /proc. */
	bool has_device = fs_exists(inventory->machine, "/dev/nvidiactl") ||
	                  !inventory->platform->is_container;

	if (!(driver && driver->kernel_version) && !(real && inventory->platform->is_wsl))
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "libcuda-not-found",
	                    has_device ? SEVERITY_ERROR : SEVERITY_NOTE,
	                    "there is a driver, but the loader finds no libcuda.so.1");

	if (real)
		finding_show(finding, "%s is not on the loader's path", real);
	else
		finding_show(finding, "kernel module %s is loaded", driver->kernel_version);
	if (real)
		finding->fix = fix_by_prepending("LD_LIBRARY_PATH", STRLIST(path_dir(real)));
	else if (inventory->platform->is_container)
		finding->fix =
			"docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility IMAGE";
	else
		finding->fix =
			str_fmt("sudo apt install libnvidia-compute-%d  # on Debian: libcuda1",
		                version_parse(driver->kernel_version).part[0]);
}

/* A restart helps only if the module that it would load is the library's. */
static bool module_on_disk_is(struct machine *machine, const char *version)
{
	return fs_exists(machine, str_fmt("/usr/src/nvidia-%s", version)) ||
	       fs_exists(machine, str_fmt("/var/lib/dkms/nvidia/%s", version)) ||
	       fs_exists(machine, str_fmt("/var/lib/dkms/nvidia-current/%s", version));
}

static bool check_versions(struct diagnosis *diagnosis, const struct driver *driver)
{
	struct machine *machine = diagnosis->inventory->machine;

	if (driver->kind != DRIVER_REAL ||
	    !version_differs(version_parse(driver->kernel_version),
	                     version_parse(driver->library_version), 3))
		return false;

	struct finding *finding =
		finding_add(&diagnosis->findings, "driver-kernel-mismatch", SEVERITY_ERROR,
	                    "the kernel module is %s, but libcuda is %s", driver->kernel_version,
	                    driver->library_version);
	const struct lookup *lookup = loader_find(diagnosis->inventory->loader, "libcuda.so.1");

	finding_show(finding, "%s is %s", driver->library, fs_real(machine, driver->library));
	if (won_by_variable(lookup) && lookup->shadowed.count)
		blame_search(finding, machine, lookup);
	else if (module_on_disk_is(machine, driver->library_version))
		finding->fix = "sudo reboot";
	else
		finding->fix = str_fmt("modinfo -F version nvidia  # if %s, reboot; if not, "
		                       "reinstall the driver's packages",
		                       driver->library_version);
	return true;
}

static bool lacks_fabric_manager(struct machine *machine)
{
	return fs_list(machine, "/proc/driver/nvidia-nvswitch/devices", "")->names.count &&
	       !fs_exists(machine, "/usr/bin/nv-fabricmanager");
}

static void check_readiness(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct machine *machine = inventory->machine;
	const char *evidence = driver->trouble;
	const char *fix = "sudo rmmod nvidia_uvm; sudo modprobe nvidia_uvm  # or reboot";

	if (inventory->gpus.count && !machine->root && !inventory->platform->is_container &&
	    lacks_fabric_manager(machine)) {
		evidence = "this machine has NVSwitches, and /usr/bin/nv-fabricmanager is missing";
		fix = "sudo apt install nvidia-fabricmanager && sudo systemctl start "
		      "nvidia-fabricmanager";
	} else if (!evidence && driver->kernel_version && fs_exists(machine, "/dev/nvidiactl") &&
	           !fs_exists(machine, "/dev/nvidia-uvm") &&
	           !fs_which(machine, "nvidia-modprobe")) {
		evidence = "/dev/nvidia-uvm is missing, and so is nvidia-modprobe, which would "
			   "create it";
		fix = "sudo apt install nvidia-modprobe && nvidia-modprobe -u -c 0";
	}
	if (!evidence)
		return;

	struct finding *finding = finding_add(&diagnosis->findings, "driver-not-ready",
	                                      driver->trouble ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "the driver is installed, but is not ready for use");

	finding_show(finding, "%s", evidence);
	finding->fix = fix;
}

void rule_driver(struct diagnosis *diagnosis)
{
	const struct driver *driver = diagnosis->inventory->driver;

	if (!driver || !driver->library)
		report_no_library(diagnosis, driver);
	else if (!check_library_kind(diagnosis, driver) && !check_versions(diagnosis, driver))
		check_readiness(diagnosis, driver);
}
