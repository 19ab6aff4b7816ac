/* The part of manifest.h that reads the static parts of setup.cfg. */
#include "packages/files/manifest.h"

#include "base/path.h"

/* A value is a list with one requirement on each line, or "file: NAME, NAME". */
static bool add_value(struct package_listing *listing, const char *value, const char *path,
                      struct error *error)
{
	const char *files = str_skip(value, "file:");

	for_each (const char, name, strlist_split(files, ", \n"))
		if (!read_requirements(listing, path_join(path_dir(path), name), error))
			return false;
	return !value || files || add_requirement_lines(listing, value, path, error);
}

static const json_t *tree_of(struct package_listing *listing, const char *path, struct error *error)
{
	const char *text = manifest_text(listing, path, error);

	return text ? tree_from_ini(text) : NULL;
}

bool add_setup_cfg(struct package_listing *listing, const char *path, struct strlist extras,
                   struct error *error)
{
	if (!map_first_visit(&listing->files, str_fmt("%s %s", path, strlist_join(extras, ","))))
		return true;

	const json_t *tree = tree_of(listing, path, error);
	const json_t *offered = json_object_get(tree, "options.extras_require");

	if (!tree || !add_value(listing, tree_text(tree, "options.install-requires"), path, error))
		return false;
	for_each (const char, extra, extras)
		if (!add_value(listing, json_string_value(member_named(offered, extra)), path,
		               error))
			return false;
	return true;
}

bool read_setup_cfg(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = tree_of(listing, path, error);
	const char *python = tree_text(tree, "options.python-requires");

	listing->python_spec = python ? poetry_spec(python) : NULL;
	add_tidy_names(&listing->known_extras,
	               tree_keys(json_object_get(tree, "options.extras_require"), ""));
	return tree && add_setup_cfg(listing, path, listing->markers.extras, error);
}
