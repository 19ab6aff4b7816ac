#include "replay/tool_search.h"

#include "base/bounds.h"
#include "base/path.h"
#include "replay/import.h"
#include "scan/binary/identity.h"

static const char *without_bar(const char *place)
{
	return place + (place[0] == '|');
}

const char *place_variable(const char *place)
{
	const char *name = str_skip(without_bar(place), "$");

	if (name)
		return str_until(name, ":/=");
	return str_eq(without_bar(place), "PATH") ? "PATH" : NULL;
}

const char *place_option(const char *place)
{
	const char *option = str_after(place, ":");

	return option ? str_until(option, "/") : NULL;
}

static const char *value_in(const struct tool_search *search, const char *place)
{
	const char *variable = place_variable(place);
	const char *option = place_option(place);
	const char *text = str_eq(variable, search->without)
	                           ? NULL
	                           : env_get(search->inventory->machine, variable);
	const char *value = option ? NULL : text;

	for_each (const char, word, strlist_split(option ? text : NULL, " \t\n"))
		value = str_or(str_skip(word, option), value);
	return value;
}

/* The library may lie in lib, in targets/x86_64-linux/lib, or behind a link to either. */
static struct strlist roots_of_cudart(const struct inventory *inventory)
{
	struct strlist roots = { 0 };

	for_each (const char, name, STRLIST("libcudart.so.13", "libcudart.so.12")) {
		const char *path = loader_find(inventory->loader, name)->path;

		for_each (const char, file, STRLIST(path, fs_real(inventory->machine, path)))
			strlist_add_new(&roots, path_dir(path_dir(file)));
	}
	return roots;
}

static const char *library_by(const struct tool_search *search, const char *start)
{
	const struct component *component = component_named(search->tool->component);
	const char *name = str_eq(start, "loader") ? str_fmt("%s.so", component->library)
	                                           : component_soname(component, search->cuda);
	const char *path = name && str_eq(start, "pathfinder")
	                           ? pathfinder_library(search->inventory, search->python, name)
	                           : NULL;

	return path || !name ? path : loader_find(search->inventory->loader, name)->path;
}

/* The paths that the first part of a place stands for. */
static struct strlist starts_of(const struct tool_search *search, const char *start)
{
	struct machine *machine = search->inventory->machine;
	const struct python *python = search->python;

	if (start[0] == '$') {
		const char *value = value_in(search, start);

		return STRLIST(value ? fs_absolute(machine, value) : NULL);
	}
	if (str_eq(start, "site"))
		return python->site_dirs;
	if (str_eq(start, "prefix") || (str_eq(start, "conda") && python->conda_packages.count))
		return STRLIST(python->prefix);
	if (str_eq(start, "PATH") && search->tool->is_program)
		return STRLIST(fs_which(machine, search->tool->name));
	if (str_matches(start, "loader|pathfinder"))
		return STRLIST(library_by(search, start));
	if (str_eq(start, "cudart"))
		return roots_of_cudart(search->inventory);
	if (str_eq(start, "~"))
		return STRLIST(env_get(machine, "HOME"));
	return STRLIST(*start ? NULL : "/");
}

/* A variable's path counts even if it does not exist, since the package looks no further. */
static struct strlist paths_of(const struct tool_search *search, const char *place)
{
	const char *start = str_until(place, "/");
	const char *rest = str_or(str_after(place, "/"), "");
	struct strlist paths = { 0 };

	for_each (const char, path, starts_of(search, start))
		strlist_add_all(&paths, *rest ? fs_glob(search->inventory->machine, path, rest)
		                              : STRLIST(path));
	return paths;
}

static const char *tool_at(const struct tool_search *search, const char *place, const char *path)
{
	struct machine *machine = search->inventory->machine;
	const char *file = str_ends(place, "/")
	                           ? strlist_first(fs_glob(machine, path, search->tool->file))
	                           : path;

	if (search->tool->is_program)
		return file && fs_is_program(machine, file) ? file : NULL;
	return fs_exists(machine, file) ? file : NULL;
}

struct tool_found tool_find(const struct tool_search *search, struct strlist places)
{
	struct tool_found found = { 0 };
	const char *taken = NULL; /* the last place that counted, among alternatives */

	for_each (const char, entry, places_in_full(places)) {
		const char *place = without_bar(entry);

		if (place != entry && taken) {
			found.variable = str_or(found.variable, place_variable(taken));
			continue;
		}
		taken = NULL;
		for_each (const char, path, paths_of(search, place)) {
			const char *file = tool_at(search, place, path);

			if (file)
				return (struct tool_found){ file, place_variable(place), { 0 } };
			strlist_add_new(&found.tried, path);
			taken = place;
		}
		if (!taken &&
		    (place[0] == '/' || (str_eq(place, "PATH") && search->tool->is_program)))
			strlist_add_new(&found.tried, path_tidy(place));
	}
	return found;
}

static bool sign_holds(const struct tool_search *search, const char *sign)
{
	const char *text = str_after(sign, " ");

	if (sign[0] == '$')
		return str_matches(value_in(search, sign), str_after(sign, "="));
	if (!strchr(sign, '/'))
		return package_named(search->python->packages, sign);

	const char *path = strlist_first(paths_of(search, str_until(sign, " ")));

	return path &&
	       (!text ||
	        str_has(fs_read_text(search->inventory->machine, path, MAX_TEXT_FILE), text));
}

const char *sign_that_holds(const struct tool_search *search, struct strlist signs)
{
	for_each (const char, sign, signs)
		if (sign_holds(search, sign))
			return sign;
	return NULL;
}

const struct toolkit *toolkit_of_nvcc(const struct inventory *inventory, const char *nvcc)
{
	const struct toolkit *toolkit = inventory_toolkit_of(inventory, nvcc);

	return toolkit ? toolkit : inventory_toolkit_of(inventory, path_dir(path_dir(nvcc)));
}

/* The scan has read most nvccs already, and knows those that are scripts in front of another. */
static struct version program_release(const struct tool_search *search, const char *path)
{
	const struct toolkit *toolkit = str_eq(search->tool->name, "nvcc")
	                                        ? toolkit_of_nvcc(search->inventory, path)
	                                        : NULL;

	return toolkit && toolkit->nvcc_version.count ? toolkit->nvcc_version
	                                              : nvcc_version(search->inventory, path);
}

static struct version library_release(const struct tool_search *search, const char *path)
{
	const struct inventory *inventory = search->inventory;
	const struct listed_library *listed = contents_listing(
		inventory->machine, python_contents(inventory, search->python), path);
	const char *root = path_without_tail(path_dir(path), path_dir(search->tool->file));
	const struct toolkit *toolkit = inventory_toolkit_of(inventory, str_or(root, path));

	if (listed)
		return version_parse(listed->package->version);
	return toolkit ? toolkit->install.version : (struct version){ 0 };
}

struct version tool_release(const struct tool_search *search, const char *path)
{
	return version_first(search->tool->is_program ? program_release(search, path)
	                                              : library_release(search, path),
	                     2);
}
