#include "diagnose/python/no_gpu_use.h"

#include "base/path.h"
#include "catalog/products.h"
#include "scan/python/contents.h"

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

static bool has_libraries(const struct inventory *inventory, const struct python *python,
                          const struct package *package)
{
	for_each (struct extension, extension, python_contents(inventory, python)->extensions)
		if (extension->package == package)
			return extension->files.count;
	return false;
}

static void show_gpu_packages(struct finding *finding, const struct inventory *inventory,
                              const struct python *python)
{
	for_each (struct package, package, python->packages) {
		if (!is_unjudged_gpu_package(package->name))
			continue;
		finding_show(finding, "%s %s", package_label(package),
		             has_libraries(inventory, python, package)
		                     ? "is a build without CUDA"
		                     : "has no compiled files that show what it needs");
		finding->steps = STEPS(step_advise(
			"install a build of %s for CUDA, with the framework that it needs",
			package_name(package)));
	}
}

void require_gpu_use(struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	const char *what = diagnosis->imports.count
	                           ? str_fmt("nothing that `import %s` loads at once",
	                                     strlist_join(diagnosis->imports, ", "))
	                           : str_fmt("no package in %s", python->prefix);
	struct finding *finding = diagnose_require_verdict(
		diagnosis, str_fmt("%s is set up to use CUDA", what),
		diagnosis->consumers.count
			? "name a GPU with --gpu, or run this on a machine that has one"
			: "name the environment that has your GPU packages, or check the machine's "
			  "toolkit with --cuda '*'");

	if (!finding || diagnosis->imports.count)
		return;
	show_gpu_packages(finding, diagnosis->inventory, python);
	show_leftovers(finding, diagnosis->inventory->machine, python);
}
