#include "diagnose/python/framework_faults.h"

#include "base/path.h"
#include "diagnose/process/examination.h"
#include "remedy/build_steps.h"
#include "remedy/package_names.h"
#include "scan/python/metadata.h"

#define BY_IMPORT "cudacfg verify --python imports it and tries it"

static void check_variants(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct framework *framework = consumer->framework;
	const char *patterns = framework->facts->variants;
	struct strlist names = { 0 };
	struct strlist records = { 0 };

	for_each (struct package, package, consumer->python->packages) {
		if (patterns && str_matches(package->name, patterns) &&
		    str_eq(path_dir(package->record), framework->site_dir)) {
			strlist_add_new(&names, package_name(package));
			list_add(&records, package->record);
		}
	}
	if (names.count < 2)
		return;

	const struct installer *installer =
		installer_of_wheels(diagnosis->inventory->machine, consumer->python);
	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-python-package", SEVERITY_ERROR,
	                    "%s overwrite each other's files", strlist_enumerate(names));

	finding->subject = consumer->subject;
	finding->fault.kind = FAULT_CPU_BUILD;
	finding->evidence = records;
	finding->steps = STEPS(step_for_packages(STEP_UNINSTALL, installer, names),
	                       step_for_packages(STEP_INSTALL, installer,
	                                         STRLIST(package_pin(framework->package))));
}

/* What the package that users import asks of a partner, if that is not met; or NULL. */
static const struct requirement *main_package_refuses(const struct diagnosis *diagnosis,
                                                      const struct framework *framework,
                                                      const char *name, const char *version)
{
	const struct package *main_package =
		package_named(diagnosis->inventory->python->packages, framework->facts->module);

	return main_package ? requirement_broken(package_requirements(diagnosis->inventory,
	                                                              diagnosis->inventory->python,
	                                                              main_package),
	                                         package_name_tidy(name), version)
	                    : NULL;
}

/* The release to bring all partners to: an installed one that the main package accepts. */
static const char *release_for_partners(const struct diagnosis *diagnosis,
                                        const struct framework *framework)
{
	const struct framework_facts *facts = framework->facts;
	const char *name = facts->partners.items[0];
	const struct package *first = package_named(diagnosis->inventory->python->packages, name);

	if (!main_package_refuses(diagnosis, framework, name, framework->package->version))
		return framework->package->version;
	if (first && !main_package_refuses(diagnosis, framework, name, first->version))
		return first->version;
	return package_named(diagnosis->inventory->python->packages, facts->module)->version;
}

static void check_partners(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct framework *framework = consumer->framework;

	if (!str_matches(framework->package->name, str_or(framework->facts->partners_from, "")))
		return;

	const char *release = release_for_partners(diagnosis, framework);
	struct strlist names = STRLIST(package_name(framework->package));
	struct strlist missing = { 0 };
	struct strlist others = { 0 };
	struct strlist wanted = { 0 };

	for_each (const char, pattern, framework->facts->partners)
		list_add(&names, str_replace(pattern, "X", str_fmt("%d", framework->cuda.part[0])));
	for_each (const char, name, names) {
		const struct package *package =
			package_named(consumer->python->packages, package_name_tidy(name));

		if (package && version_agrees(version_parse(package->version),
		                              version_parse(release), VERSION_PARTS))
			continue;
		list_add(&wanted, str_fmt("%s==%s", name, release));
		list_add(package ? &others : &missing,
		         package ? package_label(package) : wanted.items[wanted.count - 1]);
	}
	if (!wanted.count)
		return;

	struct finding *finding = consumer_report(
		&diagnosis->findings, consumer,
		missing.count ? "component-missing" : "wrong-python-package", SEVERITY_ERROR,
		missing.count
			? str_fmt("needs %s, which is not installed", strlist_enumerate(missing))
			: str_fmt("does not use its CUDA plugin unless all its packages are "
	                          "release %s, but has %s",
	                          release, strlist_enumerate(others)));

	finding->fault.kind = FAULT_PARTNERS;
	finding_show(finding, "%s", framework->package->record);
	finding->steps = STEPS(step_for_packages(
		STEP_INSTALL, installer_of_wheels(diagnosis->inventory->machine, consumer->python),
		wanted));
}

/* JAX raises an error at import if its jaxlib is not one that it asks for. */
static void check_other_import(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct python *python = consumer->python;
	const struct framework *other =
		python_framework(python, consumer->framework->facts->also_imports);
	const struct package *core =
		other ? package_named(python->packages, other->facts->partners.items[0]) : NULL;
	const struct requirement *pin =
		core ? main_package_refuses(diagnosis, other, core->name, core->version) : NULL;

	if (!pin)
		return;

	struct finding *finding = consumer_report(
		&diagnosis->findings, consumer, "wrong-python-package", SEVERITY_ERROR,
		str_fmt("imports %s, which refuses %s", other->name, package_label(core)));

	finding_show(finding, "%s asks for %s", other->name, requirement_text(pin));
	finding->steps = STEPS(step_for_packages(
		STEP_INSTALL, installer_of_wheels(diagnosis->inventory->machine, python),
		STRLIST(str_fmt("%s==%s", package_name(core),
	                        release_for_partners(diagnosis, other)))));
}

/* A venv's python is a link, which an upgrade of the system or a move can leave dangling. */
static void check_interpreter(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct python *python = consumer->python;
	const char *bin = path_join(python->prefix, "bin");

	if (python->executable ||
	    !strlist_has(fs_list(diagnosis->inventory->machine, bin, "python")->names, "python"))
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "component-missing", SEVERITY_ERROR,
	                    "the environment's python is a broken link");

	finding->fault = (struct fault){ FAULT_IN_PATH, bin };
	finding->names = STRLIST(path_join(bin, "python"));
	finding_show(finding, "%s", path_join(bin, "python"));
	finding->steps = STEPS(step_advise(
		"install Python %s where that link points, or create the environment again",
		version_label(python->version)));
}

/* A CPU-only package that others depend on is a fault only if nothing else uses the GPU. */
static bool is_meant_for_gpu(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct framework *framework = consumer->framework;

	if (!str_eq(framework->package->name, framework->facts->cpu_package))
		return true;
	return diagnosis->python_is_named &&
	       !python_needs_cuda(diagnosis->inventory, consumer->python);
}

static void report_cpu_build(struct diagnosis *diagnosis, struct consumer *consumer)
{
	struct finding *finding = consumer_report(
		&diagnosis->findings, consumer, "wrong-python-package",
		gpu_is_expected(diagnosis) && is_meant_for_gpu(diagnosis, consumer) ? SEVERITY_ERROR
										    : SEVERITY_NOTE,
		"is a build without CUDA, and uses only the CPU");

	finding->fault.kind = FAULT_CPU_BUILD;
	finding->leaves_doubt = true;
	consumer->is_incidental = !is_meant_for_gpu(diagnosis, consumer) &&
	                          is_only_brought(diagnosis, consumer->framework->package);
	finding_show(finding, "%s", consumer->framework->package->record);
	finding->steps = advice_other_build(diagnosis->inventory, consumer->framework);
}

static enum severity if_unopened(const struct diagnosis *diagnosis,
                                 const struct framework *framework)
{
	if (framework->facts->runs_on_cpu && !gpu_is_expected(diagnosis))
		return SEVERITY_NOTE;
	return framework->facts->opens_on_demand ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static const struct process *replay_import(const struct inventory *inventory,
                                           const struct consumer *consumer)
{
	struct process *process = process_before(inventory, consumer);

	import_framework(inventory, process, consumer->python, consumer->framework);
	return process;
}

struct consumer *judge_framework(struct diagnosis *diagnosis, const struct framework *framework,
                                 const struct consumer *before)
{
	struct consumer *consumer =
		consumer_add(&diagnosis->consumers,
	                     (struct consumer){ .name = framework->name,
	                                        .version = framework->package->version,
	                                        .python = diagnosis->inventory->python,
	                                        .framework = framework,
	                                        .before = before,
	                                        .cuda = framework->cuda,
	                                        .replay = replay_import,
	                                        .if_unopened = if_unopened(diagnosis, framework) });

	check_interpreter(diagnosis, consumer);
	check_variants(diagnosis, consumer);
	check_partners(diagnosis, consumer);
	check_other_import(diagnosis, consumer);
	if (framework->cuda.count)
		consumer->process = replay_import(diagnosis->inventory, consumer);
	else if (framework->facts->has_cpu_builds)
		report_cpu_build(diagnosis, consumer);
	else
		finding_unexamined(&diagnosis->findings, consumer->subject,
		                   "does not say which CUDA it is built for", BY_IMPORT);
	if (consumer->process && !framework->libraries.count)
		finding_unexamined(&diagnosis->findings, consumer->subject,
		                   "has no compiled libraries in the usual place, so cudacfg "
		                   "cannot tell what it loads",
		                   BY_IMPORT);
	return consumer;
}
