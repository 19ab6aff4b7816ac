#include "diagnose/python/no_gpu_use.h"

#include "base/path.h"
#include "catalog/products.h"

/* pip renames "torch" to "~orch" while it replaces the package. */
static void show_leftovers(struct finding *finding, struct machine *machine,
                           const struct python *python)
{
	for_each (const char, dir, python->site_dirs) {
		for_each (const char, name, fs_list(machine, dir, "")->names) {
			if (name[0] != '~')
				continue;
			finding_show(finding, "an interrupted pip has left %s",
			             path_join(dir, name));
			finding->steps = STEPS(
				step_advise("install the package that pip was changing again"));
		}
	}
}

static void show_gpu_packages(struct finding *finding, const struct python *python)
{
	for_each (struct package, package, python->packages) {
		if (!is_unjudged_gpu_package(package->name))
			continue;
		finding_show(finding, "%s shows no use of CUDA", package_label(package));
		finding->steps =
			STEPS(step_advise("if this %s is a build for the CPU, install one for CUDA",
		                          package_name(package)));
	}
}

static void require_one_verdict(struct diagnosis *diagnosis, const char *what)
{
	diagnose_require_verdict(
		diagnosis, str_fmt("%s is known to work on a GPU", what),
		diagnosis->inventory->target->gpus.count
			? "run it on that GPU"
			: "name a GPU with --gpu, or run this on a machine that has one");
}

void require_gpu_use(struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	const char *what = diagnosis->imports.count
	                           ? str_fmt("nothing that `import %s` loads",
	                                     strlist_join(diagnosis->imports, ", "))
	                           : str_fmt("no package in %s", python->prefix);

	if (diagnosis->consumers.count) {
		require_one_verdict(diagnosis, what);
		return;
	}

	struct finding *finding = diagnose_require_verdict(
		diagnosis, str_fmt("%s links CUDA or has GPU code", what),
		diagnosis->imports.count ? "check the whole environment, without --import"
					 : "name the environment that has your GPU packages; for "
					   "the toolkit, pass --cuda '*'");

	if (!finding)
		return;
	finding_show(finding, "a package that loads CUDA only while it runs cannot be checked");
	if (diagnosis->imports.count)
		return;
	show_gpu_packages(finding, python);
	show_leftovers(finding, diagnosis->inventory->machine, python);
}
