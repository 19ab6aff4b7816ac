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
