/* Rules about the frameworks of the Python environment. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "diagnose/process.h"
#include "remedy/builds.h"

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

	const struct installer *installer = installer_of_wheels(consumer->python);
	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-python-package", SEVERITY_ERROR,
	                    "%s overwrite each other's files", strlist_enumerate(names));

	finding->subject = consumer->label;
	finding->evidence = records;
	finding->steps =
		STEPS(step_for_packages(STEP_UNINSTALL, installer, names),
	              step_for_packages(STEP_INSTALL, installer,
	                                STRLIST(str_fmt("%s==%s", package_name(framework->package),
	                                                consumer->version))));
}

static void check_partners(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct framework *framework = consumer->framework;
	struct strlist missing = { 0 };

	if (!str_matches(framework->package->name, str_or(framework->facts->partners_from, "")))
		return;
	for_each (const char, pattern, framework->facts->partners) {
		const char *name =
			str_replace(pattern, "X", str_fmt("%d", framework->cuda.part[0]));

		if (!package_named(consumer->python->packages, str_replace(name, "-", "_")))
			list_add(&missing, str_fmt("%s==%s", name, consumer->version));
	}
	if (!missing.count)
		return;

	struct finding *finding = finding_add(&diagnosis->findings, "component-missing",
	                                      SEVERITY_ERROR, "%s needs %s, which is not installed",
	                                      consumer->label, strlist_enumerate(missing));

	finding->subject = consumer->label;
	finding_show(finding, "%s", framework->package->record);
	finding->steps = STEPS(
		step_for_packages(STEP_INSTALL, installer_of_wheels(consumer->python), missing));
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
	                    "the environment's python is a link to nothing");

	finding->subject = consumer->label;
	finding_show(finding, "%s", path_join(bin, "python"));
	finding->steps = STEPS(step_advise(
		"install Python %s where that link points, or create the environment again",
		version_label(python->version)));
}

bool gpu_is_expected(const struct diagnosis *diagnosis)
{
	for_each (struct gpu, gpu, diagnosis->inventory->target->gpus)
		if (gpu->name || diagnosis->python_is_named)
			return true;
	return false;
}

/* A package that others bring along for the CPU is a mistake only where nothing else is meant. */
static bool is_meant_for_gpu(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct framework *framework = consumer->framework;

	if (!str_eq(framework->package->name, framework->facts->cpu_package))
		return true;
	return diagnosis->python_is_named && !python_uses_cuda(consumer->python);
}

static void report_cpu_build(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	struct finding *finding = finding_add(
		&diagnosis->findings, "wrong-python-package",
		gpu_is_expected(diagnosis) && is_meant_for_gpu(diagnosis, consumer) ? SEVERITY_ERROR
										    : SEVERITY_NOTE,
		"%s is a build without CUDA, and uses only the CPU", consumer->label);

	finding->subject = consumer->label;
	finding->leaves_doubt = true;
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
	struct process *process = process_new(inventory->loader);

	import_start(inventory, process, consumer->python);
	import_framework(inventory, process, consumer->python, consumer->framework);
	process_bind_symbols(process);
	return process;
}

static void check_import(struct diagnosis *diagnosis, struct consumer *consumer)
{
	consumer->replay = replay_import;
	consumer->process = replay_import(diagnosis->inventory, consumer);
	if (!consumer->framework->libraries.count)
		consumer->reason = "its compiled libraries are not where cudacfg knows them, so "
				   "what it loads cannot be told";
	for_each (struct finding, finding,
	          examine_process(diagnosis->inventory, consumer, consumer->process))
		list_add(&diagnosis->findings, finding);
}

void rule_frameworks(struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis->inventory->python;

	for (size_t i = 0; python && i < python->frameworks.count; i++) {
		const struct framework *framework = python->frameworks.items[i];
		struct consumer *consumer = NEW(struct consumer);

		*consumer = (struct consumer){ .name = framework->name,
			                       .version = framework->package->version,
			                       .label = framework_label(framework),
			                       .python = python,
			                       .framework = framework,
			                       .cuda = framework->cuda,
			                       .if_unopened = if_unopened(diagnosis, framework) };
		list_add(&diagnosis->consumers, consumer);
		check_interpreter(diagnosis, consumer);
		check_variants(diagnosis, consumer);
		check_partners(diagnosis, consumer);
		if (framework->cuda.count)
			check_import(diagnosis, consumer);
		else if (framework->facts->gpu_package)
			report_cpu_build(diagnosis, consumer);
		else
			consumer->reason = "its files do not say which CUDA it is built for";
	}
}
