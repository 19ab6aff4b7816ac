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
	                    "%s overwrite each other's files", strlist_join(names, " and "));

	finding->subject = consumer->label;
	finding->evidence = records;
	finding->steps =
		STEPS(step_for_packages(STEP_UNINSTALL, installer, names),
	              step_for_packages(STEP_INSTALL, installer,
	                                STRLIST(str_fmt("%s==%s", package_name(framework->package),
	                                                consumer->version))));
}

/* A bare --arch is meant for builds, unless it comes with --python. */
static bool gpu_is_expected(const struct diagnosis *diagnosis)
{
	for_each (struct gpu, gpu, diagnosis->inventory->target->gpus)
		if (gpu->name || diagnosis->python_is_named)
			return true;
	return false;
}

static void report_cpu_build(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-python-package",
	                    gpu_is_expected(diagnosis) ? SEVERITY_ERROR : SEVERITY_NOTE,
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
		check_variants(diagnosis, consumer);
		if (framework->cuda.count)
			check_import(diagnosis, consumer);
		else if (framework->facts->gpu_package)
			report_cpu_build(diagnosis, consumer);
		else
			consumer->reason = "its files do not say which CUDA it is built for";
	}
}
