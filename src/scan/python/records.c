#include "scan/python/records.h"

#include <ctype.h>
#include <strings.h>

#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/installs/layout.h"
#include "scan/installs/scan.h"
#include "scan/installs/sources.h"

static struct package *new_package(const char *name, const char *version, const char *record)
{
	return MAKE(struct package, package_name_tidy(name), version, record, path_dir(record),
	            false);
}

static const char *after_line(const char *line)
{
	line += strcspn(line, "\r\n");
	return line + (*line != '\0') + str_starts(line, "\r\n");
}

struct strlist metadata_values(const char *text, const char *field)
{
	struct strlist values = { 0 };
	size_t length = strlen(field);

	for (const char *line = str_or(text, ""), *end; !strchr("\r\n", *line); line = end) {
		for (end = after_line(line); *end == ' ' || *end == '\t';)
			end = after_line(end);
		if (strncasecmp(line, field, length) != 0 || line[length] != ':')
			continue;

		char *value = str_ndup(line + length + 1, (size_t)(end - line) - length - 1);

		for (char *at = value; (at = strpbrk(at, "\t\r\n"));)
			*at = ' ';
		list_add(&values, str_trim(value));
	}
	return values;
}

/* setuptools leaves the version out of the name where it builds in place. */
static const char *stated_version(struct machine *machine, const char *record)
{
	return strlist_first(metadata_values(
		fs_read_in_passing(machine, path_join(record, "PKG-INFO")), "Version"));
}

/* `entry` reads NAME-VERSION.SUFFIX, with more parts or fewer for an egg. */
static struct package *parse_record(struct machine *machine, const char *entry, const char *record)
{
	/* pip leaves names such as "~orch" behind when it is interrupted. */
	if (!isalnum((unsigned char)entry[0]))
		return NULL;

	struct strlist parts =
		strlist_split(str_ndup(entry, (size_t)(strrchr(entry, '.') - entry)), "-");
	const char *version = parts.count > 1 ? parts.items[1] : stated_version(machine, record);

	return version ? new_package(parts.items[0], version, record) : NULL;
}

static struct package_list packages_listed(struct machine *machine, const char *dir,
                                           const char *prefixes)
{
	const char *key = str_fmt("%s|%s", prefixes, dir);
	struct package_list *packages = map_get(&machine->packages, key);

	if (packages)
		return *packages;
	map_put(&machine->packages, key, packages = NEW(struct package_list));
	for_each (const char, entry, fs_list(machine, dir, prefixes)->names) {
		struct package *package = NULL;

		if (str_ends(entry, ".dist-info") || str_ends(entry, ".egg-info"))
			package = parse_record(machine, entry, path_join(dir, entry));
		else if (str_eq(entry, "EGG-INFO") && str_ends(dir, ".egg"))
			package = parse_record(machine, path_name(dir), path_join(dir, entry));
		if (package)
			list_add(packages, package);
	}
	return *packages;
}

/* A record is named NAME-VERSION-BUILD.json, and only NAME may hold a hyphen. */
const char *conda_record_name(const char *file, const char **version)
{
	char *name = str_dup(file);
	char *hyphen = strrchr(name, '-');

	if (hyphen)
		*hyphen = '\0';
	if (!hyphen || !(hyphen = strrchr(name, '-')) || !str_ends(file, ".json") || *name == '-')
		return NULL;
	*hyphen = '\0';
	*version = hyphen + 1;
	return name;
}

struct package_list conda_packages_in(struct machine *machine, const char *prefix)
{
	const char *meta = path_join(prefix, "conda-meta");
	struct package_list packages = { 0 };

	for_each (const char, file, fs_list(machine, meta, "")->names) {
		const char *version = NULL;
		const char *name = conda_record_name(file, &version);

		if (!name)
			continue;

		struct package *package = new_package(name, version, path_join(meta, file));

		package->root = prefix;
		package->is_of_conda = true;
		list_add(&packages, package);
	}
	return packages;
}

struct package_list packages_in(struct machine *machine, const char *dir)
{
	return packages_listed(machine, dir, "");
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

const char *package_label(const struct package *package)
{
	return str_fmt("%s %s", package_name(package), package->version);
}

struct version package_cuda(const struct package *package)
{
	struct version cuda = { 0 };

	for (const char *rest = package->name; !cuda.count && (rest = str_after(rest, "_cu"));)
		cuda = version_parse(rest);
	return cuda;
}

const char *package_installer(struct machine *machine, const struct package *package)
{
	if (package->is_of_conda)
		return "conda";

	const char *line =
		strlist_first(user_file_lines(machine, path_join(package->record, "INSTALLER")));

	return line ? str_trim(line) : "pip";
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

bool package_is_component(const struct package *package)
{
	if (package->is_of_conda)
		return starts_with_any(package->name, strlist_split(NVIDIA_PACKAGES, "|"));
	if (!str_matches(package->name, "nvidia_*|tensorrt*|cutensor*"))
		return false;
	for_each (const struct component, component, components())
		if (str_matches(package->name, component_wheel_pattern(component)))
			return true;
	return false;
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
	return packages_listed(machine, site, "nvidia_");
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
