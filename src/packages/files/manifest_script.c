/* The part of manifest.h that reads the inline metadata of a script. */
#include "packages/files/manifest.h"

#include "base/bounds.h"

/* The TOML in the comment block of PEP 723, with as many lines before it as the script has. */
static const char *script_block(const char *text)
{
	struct strbuf block = { 0 };
	bool is_inside = false;

	for_each (const char, line, strlist_fields(str_replace(text, "\r\n", "\n"), "\n")) {
		if (is_inside && (*line != '#' || str_eq(str_trim(line), "# ///")))
			return *line == '#' ? strbuf_text(&block) : NULL;
		strbuf_addf(&block, "%s\n", is_inside ? line + 1 : "");
		is_inside |= str_eq(str_trim(line), "# /// script");
	}
	return NULL;
}

bool manifest_is_script(struct machine *machine, const char *path)
{
	return script_block(str_or(fs_read_user_text(machine, path, MAX_LIST, NULL), ""));
}

bool read_script(struct package_listing *listing, const char *path, struct error *error)
{
	const char *text = manifest_text(listing, path, error);
	const char *block = text ? script_block(text) : NULL;
	json_t *tree = block ? tree_from_toml(block, path, error) : NULL;

	if (text && !block)
		return fail(error, "%s has no '# /// script' block that lists its dependencies",
		            path);
	if (!tree)
		return false;
	map_put(listing->trees, path,
	        tree_keep(json_pack("{sO sO}", "project", tree, "tool",
	                            tree_at(tree, "tool") ? tree_at(tree, "tool") : json_null())));
	return read_pyproject(listing, path, error);
}
