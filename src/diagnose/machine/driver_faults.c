#include "diagnose/machine/driver_faults.h"

#include "base/path.h"
#include "catalog/containers.h"
#include "remedy/blame.h"
#include "scan/gpu/devices.h"
#include "scan/gpu/driver.h"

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

static struct step_list steps_without_compat(const struct driver *driver)
{
	return STEPS(step_advise("use an image without cuda-compat, for CUDA %s or older; or "
	                         "update the host's driver to %s",
	                         version_label(cuda_supported_by(driver->kernel_version)),
	                         str_or(driver->library_version, "the library's")));
}

static bool in_container(const struct inventory *inventory)
{
	return platform_enclosure(inventory->platform) == ENCLOSURE_CONTAINER;
}

const char *driver_library_fault(const struct driver *driver, struct gpu_list gpus)
{
	const char *what = driver->kind == DRIVER_COMPAT ? "cuda-compat" : "that of driver";
	struct version library = version_parse(driver->library_version);
	struct version kernel = version_parse(driver->kernel_version);

	if (driver->kind == DRIVER_STUB)
		return "a link-time stub, which fails every call";
	if (library.count && version_compare(library, kernel) < 0)
		return str_fmt("%s %s, which is older than the kernel's driver %s (error 803)",
		               what, driver->library_version, driver->kernel_version);
	if (driver_refuses_kernel(driver))
		return str_fmt("cuda-compat for the drivers %s, but the kernel's is %s (error 803)",
		               strlist_join(driver->serves, ", "), driver->kernel_version);
	for_each (struct gpu, gpu, gpus)
		if (version_differs(library, kernel, 3) && gpu_compat_is(gpu->name, gpu->sm, "no"))
			return str_fmt("cuda-compat, which does not support %s (error 804)",
			               gpu_label(gpu));
	return NULL;
}

static const char *why_wrong(const struct inventory *inventory, const struct driver *driver)
{
	if (driver->kind == DRIVER_STUB || driver->kind == DRIVER_COMPAT)
		return driver_library_fault(driver, gpus_with(inventory->gpus, GPU_VISIBLE));
	if (driver->kind == DRIVER_REAL &&
	    fs_exists(inventory->machine, "/usr/lib/wsl/lib/libcuda.so.1"))
		return "a Linux driver, but WSL needs the one in /usr/lib/wsl/lib";
	return NULL;
}

static void check_library_kind(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *why = why_wrong(inventory, driver);

	if (!why)
		return;

	/* With no GPU, a stub is how some builds get their test programs to start. */
	bool has_victim = driver->use == DRIVER_IN_USE || inventory->target->gpus.count;
	struct finding *finding = finding_add(&diagnosis->findings, "wrong-libcuda",
	                                      has_victim ? SEVERITY_ERROR : SEVERITY_WARNING,
	                                      "the loader's libcuda.so.1 is %s", why);
	const struct lookup *lookup = loader_find(inventory->loader, "libcuda.so.1");
	const char *real = driver_installed_library(inventory);

	/* A compat library in the system's folder looks like the installed driver. */
	if (fs_same(inventory->machine, real, lookup->path))
		real = NULL;
	finding_show(finding, "%s wins by %s", lookup->path, lookup->via);
	if (real)
		finding_show(finding, "the real driver is %s", real);
	if (won_by_variable(lookup))
		blame_search(finding, inventory->machine, lookup, real);
	else if (real)
		finding->steps = steps_to_reach(inventory->machine, real);
	else if (driver->kind == DRIVER_COMPAT)
		finding->steps = steps_without_compat(driver);
	else
		finding->steps = STEPS(
			step_advise("%s does not belong on the loader's path: uninstall what put "
		                    "it there, install NVIDIA's driver, and run sudo ldconfig",
		                    lookup->path));
	finding->fault.kind = FAULT_DRIVER;
}

static void report_no_library(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	bool has_gpu = driver && driver->kernel_version ? driver->use == DRIVER_IN_USE
	                                                : inventory->gpus.count;
	const char *real =
		has_gpu || inventory->platform->is_wsl ? driver_installed_library(inventory) : NULL;
	const char *module = driver ? driver->kernel_version : NULL;

	/* An image does not show the variables that its container starts with. */
	if ((!has_gpu && !real) ||
	    (inventory->machine->root &&
	     str_matches(real, "/usr/local/nvidia/*|/usr/lib/wsl/drivers/*")))
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "libcuda-not-found", SEVERITY_ERROR,
	                    "there is a driver, but the loader finds no libcuda.so.1");

	if (real)
		finding_show(finding, "%s is not on the loader's path", real);
	else if (module)
		finding_show(finding, "kernel module %s is loaded", module);
	if (real)
		finding->steps = steps_to_reach(inventory->machine, real);
	else if (!module || in_container(inventory))
		finding->steps =
			STEPS(step_advise("start the container with: docker run --gpus all -e "
		                          "NVIDIA_DRIVER_CAPABILITIES=compute,utility"));
	else
		finding->steps = steps_to_install(
			str_fmt("libnvidia-compute-%d", version_parse(module).part[0]),
			"on Debian, the package is libcuda1");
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
	if (driver_refuses_kernel(driver))
		finding_show(finding, "it runs only on the drivers %s",
		             strlist_join(driver->serves, ", "));
	if (won_by_variable(lookup) && lookup->shadowed.count)
		blame_search(finding, machine, lookup, NULL);
	else if (in_container(diagnosis->inventory))
		finding->steps =
			driver->serves.count
				? steps_without_compat(driver)
				: STEPS(step_advise(
					  "build the image without the driver's packages, since "
					  "the container runtime brings the host's"));
	else if (driver_awaits_restart(diagnosis->inventory, driver))
		finding->steps = STEPS(
			step_advise("restart the machine, which loads the new kernel module"));
	else
		finding->steps = STEPS(step_manual("modinfo -F version nvidia",
		                                   str_fmt("if that is %s, restart the machine; if "
		                                           "not, reinstall the driver's packages",
		                                           driver->library_version)));
	finding->fault.kind = FAULT_DRIVER;
}

/* `state` is the word by which a signature of data/signatures asks for this finding; or NULL. */
static void report_not_ready(struct diagnosis *diagnosis, enum severity severity, const char *state,
                             const char *evidence, struct step_list steps)
{
	struct finding *finding = finding_add(&diagnosis->findings, "driver-not-ready", severity,
	                                      "the driver is installed, but is not ready for use");

	finding_show(finding, "%s", evidence);
	finding->names = STRLIST(state);
	finding->steps = steps;
	finding->fault.kind = FAULT_DRIVER;
}

/* A container sees the switches in /proc, but not the host's Fabric Manager. */
static void check_fabric_manager(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct machine *machine = inventory->machine;

	if (!inventory->gpus.count ||
	    !fs_list(machine, "/proc/driver/nvidia-nvswitch/devices", "")->names.count ||
	    fs_exists(machine, "/usr/bin/nv-fabricmanager") ||
	    fs_exists(machine, "/run/nvidia/driver/usr/bin/nv-fabricmanager") ||
	    platform_enclosure(inventory->platform) != ENCLOSURE_HOST)
		return;

	struct step_list steps = steps_to_install("nvidia-fabricmanager", NULL);

	list_add(&steps, step_manual("sudo systemctl start nvidia-fabricmanager", NULL));
	report_not_ready(diagnosis, SEVERITY_WARNING, "NVSwitches",
	                 "this machine has NVSwitches, and /usr/bin/nv-fabricmanager is missing",
	                 steps);
}

/* A container has only the nodes that it was started with. */
static void check_container_nodes(struct diagnosis *diagnosis)
{
	for_each (const char, node, STRLIST("/dev/nvidiactl", "/dev/nvidia-uvm"))
		if (!fs_exists(diagnosis->inventory->machine, node))
			report_not_ready(
				diagnosis, SEVERITY_ERROR, path_name(node),
				str_fmt("this container has no %s", node),
				STEPS(step_advise(
					"run nvidia-modprobe -u -c 0 on the host, and start "
					"the container again with --gpus all")));
}

/* Jetson's own GPU needs no such nodes. */
static void check_nodes(struct diagnosis *diagnosis, const struct driver *driver)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct machine *machine = inventory->machine;

	if (!driver->kernel_version || inventory->platform->is_jetson ||
	    inventory->platform->is_wsl || fs_which(machine, "nvidia-modprobe"))
		return;
	if (in_container(inventory)) {
		check_container_nodes(diagnosis);
		return;
	}
	if (!fs_exists(machine, "/dev/nvidiactl") || fs_exists(machine, "/dev/nvidia-uvm"))
		return;

	struct step_list steps = steps_to_install("nvidia-modprobe", NULL);

	list_add(&steps, step_manual("nvidia-modprobe -u -c 0", NULL));
	report_not_ready(
		diagnosis, SEVERITY_WARNING, "nvidia-uvm",
		"/dev/nvidia-uvm is missing, and so is nvidia-modprobe, which would create it",
		steps);
}

static void check_readiness(struct diagnosis *diagnosis, const struct driver *driver)
{
	const char *unbound = diagnosis->inventory->unbound_gpu;

	if (unbound)
		report_not_ready(
			diagnosis, SEVERITY_ERROR, NULL,
			str_fmt("there is a GPU at %s, but NVIDIA's kernel module is not loaded",
		                unbound),
			STEPS(step_manual("sudo modprobe nvidia",
		                          "if that fails, its message says why: often Secure Boot, "
		                          "nouveau, or a new kernel without the module")));
	check_fabric_manager(diagnosis);
	check_nodes(diagnosis, driver);
	if (driver->trouble && diagnosis->findings.count) {
		diagnosis->findings.items[0]->severity = SEVERITY_ERROR;
		finding_show(diagnosis->findings.items[0], "%s", driver->trouble);
	} else if (driver->trouble) {
		report_not_ready(
			diagnosis, SEVERITY_ERROR, NULL, driver->trouble,
			STEPS(step_manual("sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm",
		                          "or restart the machine")));
	}
}

void rule_driver(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct driver *driver = inventory->driver;

	/* For another machine, only a stub that the user's variables lead to still matters. An
	 * image has a rule of its own. */
	if (inventory->target->driver_is_given) {
		if (!inventory->target->node && driver && driver->kind == DRIVER_STUB &&
		    won_by_variable(loader_find(inventory->loader, "libcuda.so.1")))
			check_library_kind(diagnosis, driver);
	} else if (!driver || !driver->library) {
		report_no_library(diagnosis, driver);
	} else if (driver->use != DRIVER_IN_USE) {
		if (driver->kind == DRIVER_STUB)
			check_library_kind(diagnosis, driver);
	} else {
		check_library_kind(diagnosis, driver);
		check_versions(diagnosis, driver);
		check_readiness(diagnosis, driver);
	}
}
