#include "remedy/package_names.h"

#include "scan/python/contents.h"

const char *spec_for_pip(const char *spec)
{
	struct strlist terms = { 0 };

	for_each (const char, word, strlist_split(spec, ",")) {
		const char *term = str_trim(word);

		if (strspn(term, SPEC_OPERATORS))
			list_add(&terms, term);
		else if (!str_eq(term, "*"))
			list_add(&terms, str_fmt("==%s%s", term, str_ends(term, "*") ? "" : ".*"));
	}
	return strlist_join(terms, ",");
}

const char *package_with_spec(const struct installer *installer, const char *package,
                              const char *spec)
{
	if (!spec || !*spec)
		return package;
	if (installer->kind != INSTALLER_CONDA)
		return str_fmt("%s%s", package, spec_for_pip(spec));
	return str_fmt("%s%s%s", package, strspn(spec, SPEC_OPERATORS) ? "" : "=", spec);
}

const char *package_pin(const struct package *package)
{
	return str_fmt("%s==%s", package_name(package), package->version);
}

const char *name_in_requirement(const char *requirement)
{
	return str_ndup(requirement, strcspn(requirement, SPEC_OPERATORS "["));
}

/* conda-forge has a toolkit as one package before CUDA 12, and in parts from then on. */
const char *conda_cuda_pin(struct version cuda)
{
	return str_fmt("%s=%s",
	               cuda_build_packages(cuda).conda.count ? "cuda-version" : "cudatoolkit",
	               version_text(version_first(cuda, 2)));
}

struct strlist build_packages(const struct installer *installer, struct version cuda)
{
	struct strlist packages = { 0 };

	if (installer->kind == INSTALLER_CONDA) {
		list_add(&packages, conda_cuda_pin(cuda));
		strlist_add_all(&packages, cuda_build_packages(cuda).conda);
		return packages;
	}
	for_each (const char, wheel, cuda_build_packages(cuda).wheels)
		list_add(&packages,
		         str_replace(wheel, "X.Y", version_text(version_first(cuda, 2))));
	return packages;
}

bool offers_to_build(const struct installer *installer, struct version cuda, bool needs_nvcc)
{
	struct build_packages known = cuda_build_packages(cuda);

	if (installer->kind == INSTALLER_CONDA)
		return known.conda.count;
	return known.wheels.count && (known.wheels_have_nvcc || !needs_nvcc);
}

struct step *step_in_place_of_install(const struct inventory *inventory, const char *what)
{
	if (inventory->in_conda_build)
		return step_advise("add %s to the recipe's host requirements", what);
	if (python_needs_cuda(inventory, inventory->python))
		return step_advise("install %s in another environment; the packages in this one "
		                   "depend on the CUDA that it has",
		                   what);
	return NULL;
}
