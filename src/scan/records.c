#include "scan/records.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/identity.h"

static struct package *parse_record(const char *dir, const char *entry)
{
	const char *suffix = str_ends(entry, ".dist-info") ? ".dist-info" : ".egg-info";
	const char *hyphen = strchr(entry, '-');

	if (!str_ends(entry, suffix) || hyphen > entry + strlen(entry) - strlen(suffix))
		return NULL;

	struct package *package = NEW(struct package);
	const char *version = str_ndup(hyphen + 1, strlen(hyphen + 1) - strlen(suffix));

	package->name = str_lower(str_ndup(entry, (size_t)(hyphen - entry)));
	package->version = str_ndup(version, strcspn(version, "-"));
	package->record = path_join(dir, entry);
	return package;
}

static struct package_list packages_listed(const char *dir, const struct listing *listing)
{
	struct package_list packages = { 0 };

	for_each (const char, entry, listing->names) {
		struct package *package = parse_record(dir, entry);

		if (package)
			list_add(&packages, package);
	}
	return packages;
}

struct package_list packages_in(struct machine *machine, const char *dir)
{
	return packages_listed(dir, fs_list(machine, dir, ""));
}

const struct package *package_named(struct package_list packages, const char *patterns)
{
	for_each (const char, pattern, strlist_split(patterns, "|"))
		for_each (struct package, package, packages)
			if (str_matches(package->name, pattern))
				return package;
	return NULL;
}

struct package_list install_wheels(struct machine *machine, const struct install *install)
{
	const char *site = path_without_tail(install->root, "nvidia");

	if (!site)
		site = path_without_tail(path_dir(install->root), "nvidia");
	if (!site)
		site = path_join(install->root, "dist-info");
	return packages_listed(site, fs_list(machine, site, "nvidia_"));
}

struct version wheel_refine(struct version version, struct package_list wheels, const char *pattern)
{
	for_each (struct package, wheel, wheels)
		if (str_matches(wheel->name, pattern))
			version = version_refine(version, version_parse(wheel->version));
	return version;
}

struct version conda_cuda_version(struct machine *machine, const char *root)
{
	const char *record = strlist_first(
		fs_list(machine, path_join(root, "conda-meta"), "cuda-version-|cudatoolkit-")
			->names);

	return version_first(version_parse(record ? strpbrk(record, "0123456789") : NULL), 2);
}
