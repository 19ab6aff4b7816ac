/* Rules about the frameworks of the Python environment. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "remedy/advice.h"

static void check_variants(struct diagnosis *diagnosis, const struct framework *framework)
{
	const struct python *python = diagnosis->inventory->python;
	const char *patterns = framework->facts->variants;
	struct strlist names = { 0 };
	struct strlist records = { 0 };

	for_each (struct package, package, python->packages) {
		if (patterns && str_matches(package->name, patterns) &&
		    str_eq(path_dir(package->record), framework->site_dir)) {
			strlist_add_new(&names, str_replace(package->name, "_", "-"));
			list_add(&records, package->record);
		}
	}
	if (names.count < 2)
		return;

	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-python-package", SEVERITY_ERROR,
	                    "%s overwrite each other's files", strlist_join(names, " and "));

	finding->evidence = records;
	finding->fix = str_fmt("%s uninstall -y %s && %s install %s", advice_pip(python),
	                       shell_join(names), advice_pip(python),
	                       shell_quote(str_replace(framework->package->name, "_", "-")));
}

static void report_cpu_build(struct diagnosis *diagnosis, const struct framework *framework)
{
	struct finding *finding =
		finding_add(&diagnosis->findings, "wrong-python-package",
	                    diagnosis->inventory->gpus.count ? SEVERITY_WARNING : SEVERITY_NOTE,
	                    "%s is a build without CUDA", framework_label(framework));

	finding_show(finding, "%s", framework->package->record);
	finding->fix =
		str_fmt("%s install --force-reinstall %s", advice_pip(diagnosis->inventory->python),
	                framework->facts->gpu_package);
}

static bool check_cudnn_minor(struct diagnosis *diagnosis, const struct framework *framework,
                              const struct process *process)
{
	const struct load *load = process_find(process, "libcudnn.so*");
	const struct cudnn *cudnn =
		load && load->object ? inventory_cudnn_of(diagnosis->inventory, load->lookup.path)
				     : NULL;

	if (!cudnn || !framework->facts->checks_cudnn_minor || cudnn->install.version.count < 2 ||
	    version_compare(version_first(cudnn->install.version, 2), framework->cudnn) >= 0)
		return true;

	struct finding *finding = finding_add(
		&diagnosis->findings, "cudnn-build-incompatible", SEVERITY_ERROR,
		"%s needs cuDNN %s or later, but would load %s", framework_label(framework),
		version_label(framework->cudnn), version_label(cudnn->install.version));

	finding_show(finding, "%s, by %s", load->lookup.path, load->lookup.via);
	finding->fix = str_fmt("%s install 'nvidia-cudnn-cu%d>=%s,<%d'",
	                       advice_pip(diagnosis->inventory->python), framework->cuda.part[0],
	                       version_label(framework->cudnn), framework->cudnn.part[0] + 1);
	return false;
}

/* A wheel can cover no more than its toolkit did, and may cover less. */
static bool check_gpus(struct diagnosis *diagnosis, const struct framework *framework)
{
	struct toolkit_arches targets = { .cuda = framework->cuda };

	for_each (struct gpu, gpu, diagnosis->inventory->gpus) {
		int best = arches_best_for(&targets, gpu->sm);

		if (!gpu->visible || !gpu->sm || best / 10 == gpu->sm / 10 ||
		    (best && framework->cuda.count < 2))
			continue;

		const char *toolkits = arch_toolkits(&(struct arch){ gpu->sm, "" });
		struct finding *finding = finding_add(
			&diagnosis->findings, "gpu-arch-unsupported",
			best ? SEVERITY_WARNING : SEVERITY_ERROR,
			"%s is built with CUDA %s, which has no code for sm_%d",
			framework_label(framework), version_label(framework->cuda), gpu->sm);

		finding_show(finding, "%s is sm_%d", gpu->name, gpu->sm);
		finding->fix = str_fmt("%s index versions %s  # then install a build for CUDA %s",
		                       advice_pip(diagnosis->inventory->python),
		                       shell_quote(framework->package->name),
		                       str_or(toolkits, "of this GPU's time"));
		return false;
	}
	return true;
}

static enum severity if_unopened(const struct inventory *inventory,
                                 const struct framework *framework)
{
	if (framework->facts->runs_on_cpu)
		return inventory->gpus.count ? SEVERITY_WARNING : SEVERITY_NOTE;
	return framework->facts->opens_on_demand ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static void check_import(struct diagnosis *diagnosis, struct framework_import *import)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct framework *framework = import->framework;
	struct subject subject = { framework_label(framework), inventory->python, framework->cuda,
		                   if_unopened(inventory, framework) };
	struct process *process = process_new(inventory->loader);
	size_t earlier = diagnosis->findings.count;

	import_start(inventory, process, inventory->python);
	import_framework(inventory, process, inventory->python, framework);
	process_bind_symbols(process);
	import->process = process;
	import->satisfied = diagnose_process(inventory, process, &subject, &diagnosis->findings) &&
	                    check_cudnn_minor(diagnosis, framework, process) &&
	                    check_gpus(diagnosis, framework);
	for (size_t i = earlier; i < diagnosis->findings.count; i++)
		list_add(&import->findings, diagnosis->findings.items[i]);
}

void rule_frameworks(struct diagnosis *diagnosis)
{
	if (!diagnosis->inventory->python)
		return;
	for_each (struct framework, framework, diagnosis->inventory->python->frameworks) {
		struct framework_import *import = NEW(struct framework_import);

		import->framework = framework;
		list_add(&diagnosis->imports, import);
		check_variants(diagnosis, framework);
		if (framework->cuda.count)
			check_import(diagnosis, import);
		else if (framework->facts->gpu_package)
			report_cpu_build(diagnosis, framework);
	}
}
