#include "remedy/library_steps.h"

#include "base/path.h"
#include "base/text.h"
#include "catalog/cudnn.h"
#include "packages/spec.h"
#include "remedy/advice.h"
#include "remedy/replan.h"
#include "scan/binary/gpucode.h"
#include "scan/python/metadata.h"

/* Packages for video and audio have a file for each of its releases, so any release will do. */
#define FFMPEG_LIBRARIES "libav[cdfu]*.so.*|libswscale.so.*|libswresample.so.*"

/* One library, and the release of CUDA whose packages hold it. */
struct wanted {
	const struct recipient *recipient;
	struct machine *machine;
	const struct component *component;
	const char *soname;
	struct version cuda;
	const char *wheel; /* or NULL */
	const char *bound; /* that its version must also meet, as "<9.11"; or NULL */
};

static struct wanted identify(const struct recipient *recipient, const char *soname)
{
	const struct target *target = recipient->inventory->target;
	struct wanted wanted = { .recipient = recipient,
		                 .machine = recipient->inventory->machine,
		                 .component = component_of(soname),
		                 .soname = soname };
	struct version preferred = recipient->cuda.count
	                                   ? recipient->cuda
	                                   : cuda_for_target(target, (struct stack_wish){ 0 });

	if (wanted.component) {
		wanted.cuda = component_cuda_for(wanted.component, soname, preferred);
		wanted.wheel = component_wheel(wanted.component, wanted.cuda);
	}
	/* Older majors were never on PyPI. */
	if (is_library_of(soname, "libcudnn") && library_name_version(soname).count &&
	    library_name_version(soname).part[0] < 8)
		wanted.wheel = NULL;
	return wanted;
}

static const struct package *installed_wheel(const struct python *python, const char *wheel)
{
	return wheel ? package_named(python->packages, str_replace(wheel, "-", "_")) : NULL;
}

/* What a package asks of the wheel's version; "" for any, and NULL if it does not ask for it. */
static const char *pin_of(const struct wanted *wanted, const struct package *package)
{
	const struct recipient *recipient = wanted->recipient;
	const struct requirement *requirement = requirement_on(
		package_requirements(recipient->inventory, recipient->python, package),
		wanted->wheel);

	return requirement ? requirement->spec : NULL;
}

/* The framework's own pin for the wheel, which may stand in NVIDIA's cuda-toolkit; or NULL. */
static const char *own_pin(const struct wanted *wanted)
{
	const struct framework *framework = wanted->recipient->framework;

	if (!framework || !wanted->wheel)
		return NULL;

	const struct package *toolkit =
		package_named(wanted->recipient->python->packages, "cuda_toolkit");
	const char *pin = pin_of(wanted, framework->package);

	return !pin && toolkit ? pin_of(wanted, toolkit) : pin;
}

static const struct installer *installer_for(const struct wanted *wanted)
{
	const struct recipient *recipient = wanted->recipient;

	return installer_of_python(wanted->machine, recipient->python,
	                           recipient->framework ? recipient->framework->package : NULL);
}

bool framework_brings(const struct recipient *recipient, const char *soname)
{
	struct wanted wanted = identify(recipient, soname);

	return recipient->framework && wanted.cuda.count &&
	       (own_pin(&wanted) || installed_wheel(recipient->python, wanted.wheel) ||
	        installer_for(&wanted)->kind == INSTALLER_CONDA);
}

/* The versions of the wheel that have that SONAME. */
static const char *pin_by_soname(const struct wanted *wanted)
{
	const struct framework *framework = wanted->recipient->framework;
	struct version number = library_name_version(wanted->soname);

	if (is_library_of(wanted->soname, "libcudnn")) {
		struct version major = number.count ? version_first(number, 1)
		                                    : library_name_version(component_soname(
							      wanted->component, wanted->cuda));

		return cudnn_spec_for(wanted->recipient->inventory->target,
		                      framework ? version_refine(major, framework->cudnn) : major,
		                      wanted->cuda);
	}
	if (wanted->component->wheel_pin)
		return wanted->component->wheel_pin;
	if (number.count == 2 && version_agrees(number, wanted->cuda, 2))
		return str_fmt("==%s.*", version_text(number));
	/* A toolkit's wheel with the CUDA major in its name needs no more. */
	if (!number.count ||
	    (wanted->component->in_toolkit && str_matches(wanted->wheel, "*-cu[0-9][0-9]")))
		return "";
	return str_fmt("==%d.*", number.part[0]);
}

static const char *with_bound(const struct wanted *wanted, const char *pin)
{
	if (!wanted->bound || str_has(pin, wanted->bound))
		return pin;
	return str_fmt("%s%s%s", pin, *pin ? "," : "", wanted->bound);
}

/* The wheels of a separately released component share one folder for every CUDA and major. */
static const struct framework *framework_in_the_way(const struct recipient *recipient,
                                                    const struct component *component,
                                                    const char *soname, struct version cuda)
{
	for_each (struct framework, other, recipient->python->frameworks) {
		const char *theirs = framework_soname(other, component->library);

		if (other != recipient->framework && !component->in_toolkit && theirs &&
		    installed_wheel(recipient->python, component_wheel(component, other->cuda)) &&
		    (version_differs(other->cuda, cuda, 1) ||
		     version_differs(library_name_version(theirs), library_name_version(soname),
		                     1)))
			return other;
	}
	return NULL;
}

/* Another framework that insists on the very version of the wheel that is installed; or NULL. */
static const struct framework *framework_pinning(const struct wanted *wanted,
                                                 const struct package *installed)
{
	for_each (struct framework, other, wanted->recipient->python->frameworks)
		if (other != wanted->recipient->framework &&
		    str_eq(pin_of(wanted, other->package), str_fmt("==%s", installed->version)))
			return other;
	return NULL;
}

/* Whether the installed wheel is a release that the framework does not ask for. */
static bool breaks_pin(const struct wanted *wanted, const char *pin)
{
	const struct package *installed = installed_wheel(wanted->recipient->python, wanted->wheel);

	return installed && pin && !spec_allows(pin, installed->version);
}

static struct step_list from_wheel(const struct wanted *wanted)
{
	const struct recipient *recipient = wanted->recipient;
	const struct python *python = recipient->python;
	const struct framework *other =
		framework_in_the_way(recipient, wanted->component, wanted->soname, wanted->cuda);
	const struct package *installed = installed_wheel(python, wanted->wheel);
	const char *pin = with_bound(wanted, str_or(own_pin(wanted), pin_by_soname(wanted)));
	const char *site = installed              ? path_dir(installed->record)
	                   : recipient->framework ? recipient->framework->site_dir
	                                          : strlist_first(python->site_dirs);

	/* An installer takes a package for whole as long as its record is there. */
	bool is_damaged = installed && !breaks_pin(wanted, pin);

	if (!other && installed && !is_damaged)
		other = framework_pinning(wanted, installed);
	if (other)
		return STEPS(step_advise("%s%s would overwrite the %s that %s uses; give the two "
		                         "environments of their own, or choose releases that agree",
		                         wanted->wheel, pin, wanted->component->name,
		                         framework_label(other)));

	return STEPS(step_for_packages(is_damaged ? STEP_REINSTALL : STEP_INSTALL,
	                               installer_of_wheels(wanted->machine, python),
	                               STRLIST(is_damaged ? str_fmt("%s==%s", wanted->wheel,
	                                                            installed->version)
	                                                  : str_fmt("%s%s", wanted->wheel, pin))),
	             recipient->finds_wheels || !site
	                     ? NULL
	                     : step_add_path(wanted->machine, "LD_LIBRARY_PATH",
	                                     STRLIST(path_join(
						     site, component_wheel_dir(wanted->component,
	                                                                       wanted->cuda)))));
}

static struct step_list from_wheel_in_new_folder(const struct wanted *wanted)
{
	const struct installer *installer =
		installer_for_new_folder(wanted->machine, wanted->wheel);

	return STEPS(step_for_packages(STEP_INSTALL, installer,
	                               STRLIST(str_fmt("%s%s", wanted->wheel,
	                                               with_bound(wanted, pin_by_soname(wanted))))),
	             step_add_path(wanted->machine, "LD_LIBRARY_PATH",
	                           STRLIST(path_join(
					   installer->environment,
					   component_wheel_dir(wanted->component, wanted->cuda)))));
}

/* Its package on conda-forge, or NULL. */
static const char *conda_requirement(const struct wanted *wanted)
{
	const struct component *component = wanted->component;

	if (component->in_toolkit && !cuda_build_packages(wanted->cuda).conda.count)
		return str_fmt("cudatoolkit=%s", version_text(wanted->cuda));
	if (!component->conda)
		return NULL;
	return str_fmt("%s%s", component->conda,
	               with_bound(wanted, component->in_toolkit || component->sonames.count < 2
	                                          ? ""
	                                          : pin_by_soname(wanted)));
}

static struct step_list from_conda(const struct wanted *wanted, const struct installer *installer)
{
	const char *path = path_join(path_join(installer->environment, "lib"), wanted->soname);

	if (!fs_exists(wanted->machine, path) && owner_of(wanted->machine, path))
		return advice_reinstall(wanted->recipient->inventory, STRLIST(path),
		                        wanted->soname);
	return STEPS(
		step_for_packages(STEP_INSTALL, installer, STRLIST(conda_requirement(wanted))));
}

static struct step_list from_new_conda(const struct wanted *wanted)
{
	const char *release = version_text(
		version_first(wanted->cuda, cuda_build_packages(wanted->cuda).conda.count ? 1 : 2));
	const struct installer *installer =
		installer_for_new_conda(wanted->machine, str_fmt("cuda-%s", release));
	struct strlist packages = STRLIST(conda_requirement(wanted));

	strlist_add_new(
		&packages,
		str_fmt("%s=%s", strchr(release, '.') ? "cudatoolkit" : "cuda-version", release));
	return STEPS(step_for_packages(STEP_INSTALL, installer, packages),
	             step_add_path(wanted->machine, "LD_LIBRARY_PATH",
	                           STRLIST(path_join(installer->environment, "lib"))));
}

static struct step_list for_planner(const struct recipient *recipient, struct step_list steps)
{
	if (!recipient->framework)
		return steps;
	return steps_to_replan(steps, (struct replan){ recipient->inventory, recipient->python,
	                                               recipient->framework->package,
	                                               .cause = REPLAN_NEEDS });
}

static struct step_list from_best_source(struct wanted wanted)
{
	const struct recipient *recipient = wanted.recipient;
	const char *soname = wanted.soname;

	if (str_matches(soname, FFMPEG_LIBRARIES))
		return STEPS(step_advise("install FFmpeg with its shared libraries, as `sudo apt "
		                         "install ffmpeg` does"));
	if (!wanted.component)
		return STEPS(
			step_manual(str_fmt("apt-file search %s", shell_quote(path_name(soname))),
		                    "this names the package that has it"));

	const struct installer *installer = recipient->python ? installer_for(&wanted) : NULL;
	bool in_conda = installer && installer->kind == INSTALLER_CONDA;
	bool has_conda_package = wanted.cuda.count && conda_requirement(&wanted);

	if (in_conda && has_conda_package &&
	    !version_differs(conda_cuda_version(wanted.machine, installer->environment),
	                     wanted.cuda, 1))
		return from_conda(&wanted, installer);
	if (wanted.wheel)
		return installer ? for_planner(recipient, from_wheel(&wanted))
		                 : from_wheel_in_new_folder(&wanted);
	if (has_conda_package && (!installer || in_conda))
		return from_new_conda(&wanted);
	return STEPS(step_advise("no known package has %s; get that release of %s from NVIDIA, and "
	                         "add its folder to LD_LIBRARY_PATH",
	                         soname, wanted.component->name));
}

struct step_list advice_library(const struct recipient *recipient, const char *soname)
{
	return from_best_source(identify(recipient, soname));
}

/* The releases of that cuDNN's major on the far side of the GPU's limit; or NULL. */
static const char *cudnn_bound(const struct wanted *wanted, const char *path, int sm)
{
	const struct cudnn *cudnn = inventory_cudnn_of(wanted->recipient->inventory, path);
	struct version present =
		cudnn ? version_first(cudnn->install.version, 2) : (struct version){ 0 };
	struct version fitting =
		cudnn_newest_for(version_text(version_first(present, 1)), wanted->cuda, sm);

	if (!present.count || !fitting.count || version_compare(fitting, present) == 0)
		return NULL;
	if (version_compare(fitting, present) < 0)
		return str_fmt("<%d.%d", fitting.part[0], fitting.part[1] + 1);
	return str_fmt(">=%d.%d", present.part[0], present.part[1] + 1);
}

/* The packages of cuBLAS and NVRTC are numbered like their toolkit. */
static const char *toolkit_bound(const struct wanted *wanted, int sm)
{
	const char *toolkits = arch_toolkits(&(struct arch){ sm, "" });

	if (!wanted->component->in_stack && !wanted->component->compiles)
		return NULL;
	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (release->gcc && version_agrees(release->cuda, wanted->cuda, 1) &&
		    version_matches(release->cuda, toolkits))
			return str_fmt(">=%s", version_text(release->cuda));
	return NULL;
}

struct step_list advice_library_for_gpu(const struct recipient *recipient, const char *path, int sm)
{
	const struct component *component = component_of(path);
	struct wanted wanted = identify(recipient, str_fmt("%s.so.%d", component->library,
	                                                   library_name_version(path).part[0]));
	const char *pin = own_pin(&wanted);

	if (str_starts(pin, "=="))
		return breaks_pin(&wanted, pin) ? from_best_source(wanted)
		                                : (struct step_list){ 0 };
	/* cuRAND, for one, has the same SONAME in every CUDA. */
	if (wanted.cuda.count &&
	    gpu_code_list(wanted.machine, path, false).cuda.part[0] > wanted.cuda.part[0] &&
	    component->in_toolkit && !component->in_stack && !component->compiles)
		return from_best_source(wanted);
	wanted.bound = is_library_of(path, "libcudnn") ? cudnn_bound(&wanted, path, sm)
	                                               : toolkit_bound(&wanted, sm);
	return wanted.bound && wanted.cuda.count ? from_best_source(wanted)
	                                         : (struct step_list){ 0 };
}

struct step_list advice_agreeing_libraries(const struct recipient *recipient, const char *soname,
                                           const char *caller)
{
	struct wanted provider = identify(recipient, soname);
	struct wanted user = identify(recipient, caller);
	const struct package *installed = installed_wheel(recipient->python, provider.wheel);
	const char *pin = str_or(own_pin(&provider), pin_by_soname(&provider));

	if (!installed || breaks_pin(&provider, pin))
		return advice_library(recipient, soname);
	if (breaks_pin(&user, own_pin(&user)))
		return advice_library(recipient, caller);
	if (spec_pin(pin) || framework_pinning(&provider, installed))
		return (struct step_list){ 0 };
	return STEPS(step_for_packages(STEP_INSTALL,
	                               installer_of_wheels(provider.machine, recipient->python),
	                               STRLIST(str_fmt("%s>%s%s%s", provider.wheel,
	                                               installed->version, *pin ? "," : "", pin))));
}
