#include "scan/python/metadata.h"

#include <jansson.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "catalog/products.h"
#include "packages/matchspec.h"
#include "scan/binary/identity.h"

/* Python 3.11 and later export their version, unless they are linked to a libpython. */
static struct version exported_release(const struct inventory *inventory, const char *executable)
{
	struct elf_file *file = library_open(inventory, executable);
	struct elf_symbol symbol;
	unsigned char bytes[4];
	bool is_read = elf_file_symbol(file, "Py_Version", &symbol) &&
	               elf_file_read(file, symbol.address, bytes, sizeof(bytes)) == sizeof(bytes);

	elf_file_close(file);
	return is_read ? (struct version){ { bytes[3], bytes[2], bytes[1] }, 3 }
	               : (struct version){ 0 };
}

/* A Python's folder shows two numbers. pyvenv.cfg is read last: an upgrade outdates it. */
static struct version full_version(const struct inventory *inventory, const struct python *python)
{
	struct machine *machine = inventory->machine;
	const struct package *of_conda = package_named(python->conda_packages, "python");
	const char *header = str_fmt("%s/include/python%s/patchlevel.h", python->base_prefix,
	                             version_label(python->version));
	struct version version = version_refine(
		python->version, of_conda ? version_parse(of_conda->version)
					  : exported_release(inventory, python->executable));

	if (version.count < 3)
		version = version_refine(
			version, version_parse(str_after(
					 str_after(fs_read_text(machine, header, MAX_TEXT_FILE),
		                                   "#define PY_VERSION "),
					 "\"")));
	for_each (const char, line, fs_read_lines(machine, path_join(python->prefix, "pyvenv.cfg")))
		if (version.count < 3 && str_starts(line, "version"))
			version =
				version_refine(version, version_parse(strpbrk(line, "0123456789")));
	return version_first(version, 3);
}

struct marker_values marker_values_of(const struct inventory *inventory,
                                      const struct python *python)
{
	struct machine *machine = inventory->machine;
	struct version version = python ? full_version(inventory, python) : (struct version){ 0 };

	return (struct marker_values){
		.processor = inventory->platform->processor->name,
		.python = version,
		.kernel_release =
			strlist_first(fs_read_lines(machine, "/proc/sys/kernel/osrelease")),
		.kernel_version = strlist_first(fs_read_lines(machine, "/proc/sys/kernel/version")),
		.extra = "",
	};
}

/* An invalid range, such as the ">=1.9.*" of some old packages, leaves only the name. */
static struct requirement *read_requirement(const char *line)
{
	struct requirement *requirement = requirement_parse(line);

	return requirement ? requirement
	                   : requirement_parse(str_fmt("%s%s", str_until(line, " (<>=!~;[@"),
	                                               strchrnul(line, ';')));
}

static const char *metadata_file(const struct package *package)
{
	return path_join(package->record,
	                 str_ends(package->record, ".dist-info") ? "METADATA" : "PKG-INFO");
}

static bool has_conda_record(struct machine *machine, const struct python *python,
                             const struct package *package)
{
	return python->conda_packages.count && str_eq(package_installer(machine, package), "conda");
}

static struct requirement_list wheel_requirements(const struct inventory *inventory,
                                                  const struct python *python,
                                                  const struct package *package)
{
	const char *text = fs_read_in_passing(inventory->machine, metadata_file(package));
	struct strlist lines = metadata_values(text, "Requires-Dist");
	struct requirement_list list = { 0 };

	if (!python->memory->markers.processor)
		python->memory->markers = marker_values_of(inventory, python);

	struct marker_values with_any_extra = python->memory->markers;

	with_any_extra.extra = NULL;
	for_each (const char, line, lines) {
		struct requirement *requirement = read_requirement(line);
		const char *marker = requirement ? requirement->marker : NULL;

		if (!requirement ||
		    (marker && marker_holds(marker, &with_any_extra, NULL) == NEVER))
			continue;
		requirement->is_optional =
			str_has(marker, "extra") &&
			marker_holds(marker, &python->memory->markers, NULL) != CERTAINLY;
		list_add(&list, requirement);
	}
	return list;
}

/* The record also lists every file, so only the one array is parsed. */
static void add_conda_requirements(struct requirement_list *list, const char *record,
                                   const char *key)
{
	const char *rest = str_or(str_after(record, str_fmt("\"%s\"", key)), "");
	json_t *array = json_loads(rest + strspn(rest, ": \t\r\n"), JSON_DISABLE_EOF_CHECK, NULL);

	for (size_t i = 0; i < json_array_size(array); i++) {
		struct requirement *requirement =
			matchspec_parse(str_or(json_string_value(json_array_get(array, i)), ""));

		if (!requirement)
			continue;
		requirement->is_optional = !str_eq(key, "depends");
		list_add(list, requirement);
	}
	json_decref(array);
}

static struct requirement_list conda_requirements(struct machine *machine,
                                                  const struct python *python,
                                                  const struct package *package)
{
	struct requirement_list list = { 0 };
	const char *parts = "";

	for_each (struct framework, framework, python->frameworks)
		if (framework->package == package)
			parts = str_or(framework->facts->conda_parts, "");
	for_each (struct package, part, python->conda_packages) {
		if (!str_eq(part->name, package->name) && !str_matches(part->name, parts))
			continue;

		const char *record = fs_read_in_passing(machine, part->record);

		add_conda_requirements(&list, record, "depends");
		add_conda_requirements(&list, record, "constrains");
	}
	return list;
}

struct requirement_list package_requirements(const struct inventory *inventory,
                                             const struct python *python,
                                             const struct package *package)
{
	struct machine *machine = inventory->machine;
	struct requirement_list *list = map_get(&python->memory->requirements, package->record);

	if (list)
		return *list;
	map_put(&python->memory->requirements, package->record,
	        list = NEW(struct requirement_list));
	*list = has_conda_record(machine, python, package)
	                ? conda_requirements(machine, python, package)
	                : wheel_requirements(inventory, python, package);
	return *list;
}

struct strlist package_mentions(const struct inventory *inventory, const struct python *python,
                                const struct package *package)
{
	struct machine *machine = inventory->machine;
	struct strlist *names = map_get(&python->memory->mentions, package->record);

	if (names)
		return *names;
	map_put(&python->memory->mentions, package->record, names = NEW(struct strlist));
	if (has_conda_record(machine, python, package))
		for_each (struct requirement, need,
		          package_requirements(inventory, python, package))
			list_add(names, need->name);
	else
		for_each (const char, line,
		          metadata_values(fs_read_in_passing(machine, metadata_file(package)),
		                          "Requires-Dist"))
			list_add(names, package_name_tidy(package_name_at(line)));
	return *names;
}

struct package_list packages_needing(const struct inventory *inventory, const struct python *python,
                                     const char *name)
{
	const char *tidy = package_name_tidy(name);
	struct package_list users = { 0 };

	for_each (struct package, package, python->packages)
		if (strlist_has(package_mentions(inventory, python, package), tidy) &&
		    requirement_on(package_requirements(inventory, python, package), name))
			list_add(&users, package);
	return users;
}

bool requirement_is_binding(const struct requirement *requirement)
{
	return !requirement->is_optional || requirement->build ||
	       (product_named(requirement->name) &&
	        str_matches(requirement->marker,
	                    str_fmt("*extra == [\"']%s[\"']*", requirement->name)));
}
