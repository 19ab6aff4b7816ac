#include "scan/records.h"

#include <ctype.h>

#include "base/path.h"
#include "base/pool.h"
#include "scan/identity.h"
#include "scan/layout.h"

static struct package *parse_record(const char *dir, const char *entry)
{
	const char *suffix = str_ends(entry, ".dist-info") ? ".dist-info" : ".egg-info";
	const char *hyphen = strchr(entry, '-');

	/* pip leaves names such as "~orch" behind when it is interrupted. */
	if (!isalnum((unsigned char)entry[0]) || !str_ends(entry, suffix) ||
	    hyphen > entry + strlen(entry) - strlen(suffix))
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

const char *package_name(const struct package *package)
{
	return str_replace(package->name, "_", "-");
}

const char *package_installer(struct machine *machine, const struct package *package)
{
	return str_or(
		strlist_first(fs_read_lines(machine, path_join(package->record, "INSTALLER"))),
		"pip");
}

/* A line of RECORD reads PATH,HASH,SIZE. */
long package_file_size(struct machine *machine, const struct package *package, const char *entry)
{
	const char *list = fs_read_list(machine, path_join(package->record, "RECORD"));
	const char *hash = str_or(str_skip(list, str_fmt("%s,", entry)),
	                          str_after(list, str_fmt("\n%s,", entry)));

	if (!hash)
		return -1;
	hash += strcspn(hash, ",\n");
	return *hash == ',' ? strtol(hash + 1, NULL, 10) : 0;
}

struct strlist package_libraries(struct machine *machine, const struct package *package)
{
	const char *list = fs_read_list(machine, path_join(package->record, "RECORD"));
	struct strlist paths = { 0 };

	for (const char *at = list; at && (at = strstr(at, ".so")); at++) {
		const char *end = at + strlen(".so") + strspn(at + strlen(".so"), ".0123456789");
		const char *start = memrchr(list, '\n', (size_t)(at - list));

		start = start ? start + 1 : list;
		if (*end == ',')
			list_add(&paths, path_join(path_dir(package->record),
			                           str_ndup(start, (size_t)(end - start))));
	}
	return paths;
}

const char *package_requirement(struct machine *machine, const struct package *package,
                                const char *name)
{
	const char *text = fs_read_list(machine, path_join(package->record, "METADATA"));

	while ((text = str_after(text, "\nRequires-Dist: "))) {
		size_t length = strcspn(text, " (<>=!~;[\r\n");

		if (str_eq(str_replace(str_lower(str_ndup(text, length)), "_", "-"), name))
			return strlist_join(strlist_split(str_ndup(text + length,
			                                           strcspn(text + length, ";\r\n")),
			                                  " ()"),
			                    "");
	}
	return NULL;
}

struct package_list install_wheels(struct machine *machine, const struct install *install)
{
	const char *site = path_without_tail(install->root, "nvidia");

	if (install->layout->is_conda)
		return (struct package_list){ 0 };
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
