#include "scan/python/package_files.h"

#include <jansson.h>

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "scan/installs/scan.h"
#include "scan/installs/sources.h"

enum {
	MAX_PACKAGE_DEPTH = 32
};

struct gathering {
	struct machine *machine;
	const struct python *python;
	const struct package *package;
	struct listed_library_list libraries;
	struct map searched; /* a set of real folders */
};

static void add_library(struct gathering *gathering, const char *entry, long size, const char *hash)
{
	list_add(&gathering->libraries,
	         MAKE(struct listed_library, path_tidy(path_join(gathering->package->root, entry)),
	              gathering->package, size, hash));
}

/* What follows the next name that ends in .so or .so.1.2 and then in one of `ends`; or NULL. */
static const char *end_of_next_library(const char *text, const char *ends)
{
	while ((text = str_after(text, ".so"))) {
		const char *end = text + strspn(text, ".0123456789");

		if (*end && strchr(ends, *end))
			return end;
	}
	return NULL;
}

/* A line reads PATH,HASH,SIZE. A path with a comma stands in quotes. */
static void read_record(struct gathering *gathering, const char *text)
{
	text = str_or(str_skip(text, UTF8_BOM), text);
	for (const char *end = text; text && (end = end_of_next_library(end, ",\""));) {
		const char *newline = memrchr(text, '\n', (size_t)(end - text));
		const char *start = (newline ? newline + 1 : text) + (*end == '"');
		const char *hash = end + (*end == '"');

		const char *path_end = end;

		/* A line has one path. */
		end = strchrnul(end, '\n');
		if (*hash++ != ',' || start > path_end)
			continue;

		size_t length = strcspn(hash, ",\n");

		add_library(gathering, str_ndup(start, (size_t)(path_end - start)),
		            hash[length] == ',' ? strtol(hash + length + 1, NULL, 10) : 0,
		            str_ndup(hash, length));
	}
}

/* The record may have ten thousand entries, so only those of libraries are parsed. */
static void read_conda_record(struct gathering *gathering, const char *text)
{
	const char *paths = str_after(text, "\"paths_data\"");

	for (const char *end = paths; paths && (end = end_of_next_library(end, "\""));) {
		const char *start = memrchr(paths, '{', (size_t)(end - paths));

		/* An entry has no object inside, so no byte is parsed twice. */
		paths = end;
		if (!start)
			continue;

		json_t *entry = json_loadb(start, (size_t)(end - start) + strcspn(end, "{"),
		                           JSON_DISABLE_EOF_CHECK, NULL);
		const char *path = json_string_value(json_object_get(entry, "_path"));
		const char *hash = json_string_value(json_object_get(entry, "sha256"));

		if (path)
			add_library(
				gathering, str_dup(path),
				(long)json_integer_value(json_object_get(entry, "size_in_bytes")),
				str_dup(str_or(hash, "")));
		json_decref(entry);
	}
}

/* A name with a dot is no folder of a package, which spares asking about most files. */
static void search(struct gathering *gathering, const char *path, int depth)
{
	const char *name = path_name(path);

	if (library_stem(name))
		add_library(gathering, path, 0, "");
	if (strchr(name, '.') || str_matches(name, "__pycache__|build|include|tests"))
		return;

	/* Links may lead in a circle. */
	const char *real = fs_real(gathering->machine, path);

	if (!real || !map_first_visit(&gathering->searched, real))
		return;
	if (depth == MAX_PACKAGE_DEPTH)
		list_add(&gathering->machine->past_limits,
		         str_fmt("%s lies deeper in its package than the limit of %d folders", path,
		                 MAX_PACKAGE_DEPTH));
	else
		for_each (const char, entry, fs_list(gathering->machine, path, "")->names)
			search(gathering, path_join(path, entry), depth + 1);
}

static void search_modules(struct gathering *gathering)
{
	const struct package *package = gathering->package;
	struct strlist modules =
		user_file_lines(gathering->machine, path_join(package->record, "top_level.txt"));

	for_each (const char, module, modules.count ? modules : STRLIST(package->name)) {
		const char *path =
			python_find_module(gathering->machine, gathering->python, module);

		/* Several packages may share a folder that has no __init__.py. */
		if (path && (str_ends(path, ".so") ||
		             fs_exists(gathering->machine, path_join(path, "__init__.py"))))
			search(gathering, path, 0);
	}
}

struct listed_library_list package_libraries(struct machine *machine, const struct python *python,
                                             const struct package *package)
{
	struct gathering gathering = { machine, python, .package = package };

	/* Debian's packages list no files, and searching all of their folders would be slow. */
	if (str_eq(package->root, "/usr/lib/python3/dist-packages") &&
	    !str_matches(package->name, "*cuda*|*gpu*|*torch*"))
		return gathering.libraries;
	if (package->is_of_conda) {
		read_conda_record(&gathering, fs_read_in_passing(machine, package->record));
		return gathering.libraries;
	}

	const char *text = fs_read_in_passing(machine, path_join(package->record, "RECORD"));
	bool may_be_editable = !text || str_has(text, ".pth,");

	read_record(&gathering, text);
	if (may_be_editable && !gathering.libraries.count)
		search_modules(&gathering);
	return gathering.libraries;
}

/* Names that packages install by accident. Importing one may run a script. */
#define NOT_FOR_IMPORT                                                                             \
	"_*|*._*|test|tests|testing|*.test|*.tests|test_*|*_test|*_tests|conftest|setup|doc|docs|" \
	"example|examples|sample|samples|demo|demos|bench*|script|scripts|tools|bin|build|include"

/* "a.b" for a/b/__init__.py, and "a" for a.py or a.abi3.so; NULL for any other file. */
static const char *module_of_entry(const char *entry)
{
	const char *module = str_ends(entry, "/__init__.py") ? path_dir(entry)
	                     : !strchr(entry, '/') && str_matches(entry, "*.py|*.*.so")
	                             ? str_until(entry, ".")
	                             : NULL;

	return module && !module[strspn(module, ALPHANUMERICS "_/")] ? str_replace(module, "/", ".")
	                                                             : NULL;
}

/* A .pth file may put a folder of the package on sys.path. */
static const char *on_sys_path(const struct python *python, const struct package *package,
                               const char *entry)
{
	for_each (const char, dir, python->site_dirs)
		if (!str_eq(dir, package->root) && path_within(dir, package->root) &&
		    path_within(path_join(package->root, entry), dir))
			return str_or(
				str_skip(path_join(package->root, entry), str_fmt("%s/", dir)),
				entry);
	return entry;
}

/* The outermost ones. A folder without an __init__.py is a namespace that others may share. */
static struct strlist recorded_modules(struct machine *machine, const struct python *python,
                                       const struct package *package)
{
	const char *record = fs_read_list(machine, path_join(package->record, "RECORD"));
	struct strlist all = { 0 }, outermost = { 0 };
	const char *inside = NULL;

	for_each (const char, line, strlist_split(record, "\r\n"))
		strlist_add(&all,
		            module_of_entry(on_sys_path(python, package, str_until(line, ","))));
	strlist_sort(&all);
	for_each (const char, module, all) {
		if (inside && str_starts(module, inside))
			continue;
		inside = str_fmt("%s.", module);
		if (!str_matches(module, NOT_FOR_IMPORT))
			strlist_add_new(&outermost, module);
	}
	return outermost;
}

/* An editable install and an egg list no modules in a RECORD. */
static struct strlist stated_modules(struct machine *machine, const struct python *python,
                                     const struct package *package)
{
	struct strlist stated =
		user_file_lines(machine, path_join(package->record, "top_level.txt"));
	struct strlist modules = { 0 };

	for_each (const char, module, stated.count ? stated : STRLIST(package->name))
		if (!module[strspn(module, ALPHANUMERICS "_")] &&
		    !str_matches(module, NOT_FOR_IMPORT) &&
		    python_find_module(machine, python, module))
			list_add(&modules, module);
	return modules;
}

struct strlist package_modules(struct machine *machine, const struct python *python,
                               const struct package *package)
{
	struct strlist modules = recorded_modules(machine, python, package);
	struct strlist alike = { 0 }, others = { 0 };

	if (!modules.count)
		modules = stated_modules(machine, python, package);
	for_each (const char, module, modules) {
		const char *name = package_name_tidy(module);

		if (str_eq(name, package->name))
			return STRLIST(module);
		/* One that lies deep in namespaces is often imported under another name. */
		if (str_has(package->name, name) || !str_matches(module, "*.*.*"))
			strlist_add(str_has(package->name, name) ? &alike : &others, module);
	}
	return alike.count ? alike : others;
}

static bool follows_line_start(const char *text, const char *at, const char *words)
{
	size_t before = (size_t)(at - text), length = strlen(words);

	return before >= length && str_starts(at - length, words) &&
	       (before == length || text[before - length - 1] == '\n');
}

static bool imports_framework(const struct python *python, const char *source)
{
	for_each (struct framework, framework, python->frameworks) {
		const char *module = framework->facts->module;

		for (const char *at = source; at && (at = strstr(at, module)); at++)
			if (!strspn(at + strlen(module), ALPHANUMERICS "_") &&
			    (follows_line_start(source, at, "import ") ||
			     follows_line_start(source, at, "from ")))
				return true;
	}
	return false;
}

bool package_imports_framework(struct machine *machine, const struct python *python,
                               const struct package *package)
{
	const char *record = fs_read_list(machine, path_join(package->record, "RECORD"));

	for_each (const char, line, strlist_split(python->frameworks.count ? record : NULL, "\r\n"))
		if (str_has(line, ".py,") && !str_matches(line, "*test*/*|*example*/*|*/_*/*") &&
		    imports_framework(python,
		                      fs_read_in_passing(machine, path_join(package->root,
		                                                            str_until(line, ",")))))
			return true;
	return false;
}
