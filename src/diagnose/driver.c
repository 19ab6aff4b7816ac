/* Rules about the driver. No driver and no GPU is a healthy build host. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "scan/driver.h"

/* A wrong libcuda also keeps the driver from starting, and that is one fault. */
#define CAUSE_DRIVER "the driver"

static struct step_list steps_to_reach(const struct machine *machine, const char *library)
{
	return STEPS(step_add_path(machine, "LD_LIBRARY_PATH", STRLIST(path_dir(library))));
}

static struct step_list steps_to_install(const char *package, const char *remark)
{
	struct step *step =
		step_for_packages(STEP_INSTALL, installer_of_system(), STRLIST(package));

	step->remark = remark;
	return STEPS(step);
}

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

static void check_library_kind(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *why = why_wrong(inventory, driver);

	if (!why)
		return;

	/* With no GPU, a stub is how some builds get their test programs to start. */
	bool has_victim = driver->kernel_version || inventory->gpus.count ||
	                  inventory->target->gpus.count || driver_installed_library(inventory);
	struct finding *finding = finding_add(&diagnosis->findings, "wrong-libcuda",
	                                      has_victim ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "the loader's libcuda.so.1 is %s", why);
	const struct lookup *lookup = loader_find(inventory->loader, "libcuda.so.1");
	const char *real = driver_installed_library(inventory);

	finding_show(finding, "%s wins by %s", lookup->path, lookup->via);
	if (real)
		finding_show(finding, "the real driver is %s", real);
	if (won_by_variable(lookup))
		blame_search(finding, inventory->machine, lookup, real);
	else if (real)
		finding->steps = steps_to_reach(inventory->machine, real);
	else
		finding->steps = STEPS(
			step_advise("%s does not belong on the loader's path: uninstall what put "
		                    "it there, install NVIDIA's driver, and run sudo ldconfig",
		                    lookup->path));
	finding->cause = CAUSE_DRIVER;
}

static void report_no_library(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	bool has_module = driver && driver->kernel_version;
	const char *real = has_module || inventory->platform->is_wsl
	                           ? driver_installed_library(inventory)
	                           : NULL;
	/* A container that was given no GPU still sees the host's module in /proc. */
	bool has_device = fs_exists(inventory->machine, "/dev/nvidiactl") ||
	                  !inventory->platform->is_container;

	if (!has_module && !real)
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
		finding->steps = steps_to_reach(inventory->machine, real);
	else if (inventory->platform->is_container)
		finding->steps =
			STEPS(step_advise("start the container with: docker run --gpus all -e "
		                          "NVIDIA_DRIVER_CAPABILITIES=compute,utility"));
	else
		finding->steps =
			steps_to_install(str_fmt("libnvidia-compute-%d",
		                                 version_parse(driver->kernel_version).part[0]),
		                         "on Debian, the package is libcuda1");
}

/* A restart helps only if the module that it would load is the library's. */
static bool module_on_disk_is(struct machine *machine, const char *version)
{
	return fs_exists(machine, str_fmt("/usr/src/nvidia-%s", version)) ||
	       fs_exists(machine, str_fmt("/var/lib/dkms/nvidia/%s", version)) ||
	       fs_exists(machine, str_fmt("/var/lib/dkms/nvidia-current/%s", version));
}

static void check_versions(struct diagnosis *diagnosis, const struct driver *driver)
{
	struct machine *machine = diagnosis->inventory->machine;

	if (driver->kind != DRIVER_REAL ||
	    !version_differs(version_parse(driver->kernel_version),
	                     version_parse(driver->library_version), 3))
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "driver-kernel-mismatch", SEVERITY_ERROR,
	                    "the kernel module is %s, but libcuda is %s", driver->kernel_version,
	                    driver->library_version);
	const struct lookup *lookup = loader_find(diagnosis->inventory->loader, "libcuda.so.1");

	finding_show(finding, "%s is %s", driver->library, fs_real(machine, driver->library));
	if (won_by_variable(lookup) && lookup->shadowed.count)
		blame_search(finding, machine, lookup, NULL);
	else if (module_on_disk_is(machine, driver->library_version))
		finding->steps = STEPS(
			step_advise("restart the machine, which loads the new kernel module"));
	else
		finding->steps = STEPS(step_manual("modinfo -F version nvidia",
		                                   str_fmt("if that is %s, restart the machine; if "
		                                           "not, reinstall the driver's packages",
		                                           driver->library_version)));
	finding->cause = CAUSE_DRIVER;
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
	struct step_list steps =
		STEPS(step_manual("sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm",
	                          "or restart the machine"));

	if (inventory->gpus.count && !machine->root && !inventory->platform->is_container &&
	    lacks_fabric_manager(machine)) {
		evidence = "this machine has NVSwitches, and /usr/bin/nv-fabricmanager is missing";
		steps = steps_to_install("nvidia-fabricmanager", NULL);
		list_add(&steps, step_manual("sudo systemctl start nvidia-fabricmanager", NULL));
	} else if (!evidence && driver->kernel_version && fs_exists(machine, "/dev/nvidiactl") &&
	           !fs_exists(machine, "/dev/nvidia-uvm") &&
	           !fs_which(machine, "nvidia-modprobe")) {
		evidence = "/dev/nvidia-uvm is missing, and so is nvidia-modprobe, which would "
			   "create it";
		steps = steps_to_install("nvidia-modprobe", NULL);
		list_add(&steps, step_manual("nvidia-modprobe -u -c 0", NULL));
	}
	if (!evidence)
		return;

	struct finding *finding = finding_add(&diagnosis->findings, "driver-not-ready",
	                                      driver->trouble ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "the driver is installed, but is not ready for use");

	finding_show(finding, "%s", evidence);
	finding->steps = steps;
	finding->cause = CAUSE_DRIVER;
}

void rule_driver(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct driver *driver = inventory->driver;

	/* Of this machine's driver, only a stub that the user's variables lead to travels along. */
	if (inventory->target->driver_is_given) {
		if (driver && driver->kind == DRIVER_STUB &&
		    won_by_variable(loader_find(inventory->loader, "libcuda.so.1")))
			check_library_kind(diagnosis, driver);
	} else if (!driver || !driver->library) {
		report_no_library(diagnosis, driver);
	} else {
		check_library_kind(diagnosis, driver);
		check_versions(diagnosis, driver);
		check_readiness(diagnosis, driver);
	}
}
