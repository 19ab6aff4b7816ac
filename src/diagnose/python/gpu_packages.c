#include "diagnose/python/gpu_packages.h"

#include "catalog/products.h"
#include "diagnose/python/extension_code.h"
#include "scan/python/metadata.h"

/* Extras for a package's own developers say nothing about its use. */
#define FOR_DEVELOPERS "*extra*test*|*extra*dev*|*extra*doc*|*extra*bench*|*extra*lint*"

static bool is_named_for_gpu(const struct package *package)
{
	return product_named(package->name) || is_framework_part(package->name) ||
	       is_unjudged_gpu_package(package->name);
}

bool python_has_gpu_packages(const struct inventory *inventory, const struct python *python)
{
	if (python_has_consumers(inventory, python))
		return true;
	for_each (struct package, package, python->packages)
		if (is_named_for_gpu(package))
			return true;
	for_each (struct extension, extension, python_contents(inventory, python)->extensions)
		if (libraries_with_code(inventory->machine, python, extension->files).count)
			return true;
	return false;
}

static void add_package(struct map *packages, const struct package *package)
{
	if (package && !map_get(packages, package->name))
		map_put(packages, package->name, (void *)package);
}

struct map gpu_packages(const struct diagnosis *diagnosis)
{
	struct map packages = { 0 };

	for_each (struct consumer, consumer, diagnosis->consumers)
		add_package(&packages, consumer_package(consumer));
	for_each (struct package, package, diagnosis_python(diagnosis)->packages)
		if (is_named_for_gpu(package))
			add_package(&packages, package);
	return packages;
}

static bool depends_on_any(const struct diagnosis *diagnosis, const struct package *package,
                           const struct map *others, bool counts_extras)
{
	for_each (struct requirement, need,
	          package_requirements(diagnosis->inventory, diagnosis_python(diagnosis), package))
		if (map_get(others, need->name) &&
		    (!need->is_optional ||
		     (counts_extras && !str_matches(need->marker, FOR_DEVELOPERS))))
			return true;
	return false;
}

static void add_users(const struct diagnosis *diagnosis, struct map *packages)
{
	for (size_t known = 0; known < packages->count;) {
		known = packages->count;
		for_each (struct package, package, diagnosis_python(diagnosis)->packages)
			if (depends_on_any(diagnosis, package, packages, false))
				add_package(packages, package);
	}
}

struct package_list gpu_packages_and_users(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	struct map own = gpu_packages(diagnosis);
	struct package_list found = { 0 };
	struct map seen = { 0 };

	for_each (struct extension, extension,
	          python_contents(diagnosis->inventory, python)->extensions)
		if (!map_get(&own, extension->package->name) &&
		    libraries_with_code(diagnosis->inventory->machine, python, extension->files)
		            .count)
			add_package(&own, extension->package);

	struct map with_users = map_copy(&own);

	add_users(diagnosis, &with_users);
	for_each (struct package, package, python->packages)
		if (map_first_visit(&seen, package->name) &&
		    (map_get(&with_users, package->name) ||
		     depends_on_any(diagnosis, package, &own, true) ||
		     package_imports_framework(diagnosis->inventory->machine, python, package)))
			list_add(&found, package);
	return found;
}
