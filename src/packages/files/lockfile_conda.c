/* The part of lockfile.h that reads the locks of pixi and conda-lock. */
#include "packages/files/lockfile.h"

#include "base/path.h"
#include "packages/wheel.h"

static bool add_conda_package(struct package_listing *listing, const char *address,
                              struct error *error)
{
	struct requirement *entry = entry_at(str_or(address, ""));

	if (entry && str_eq(entry->name, "python"))
		listing->python_spec = entry->spec;
	return !entry || listing_add(listing, entry, listing->file, error);
}

/* These locks are made for one platform and Python, so their one file needs no choosing. */
static bool add_wheel(struct package_listing *listing, const json_t *row, const char *address,
                      struct strlist depends, struct error *error)
{
	struct requirement *entry = entry_pinned(tree_text(row, "name"), tree_text(row, "version"));

	if (!entry)
		return fail(error, "%s: a package has no valid name or version", listing->file);
	address = str_or(str_skip(address, "direct+"), address);
	entry->url = str_has(address, "://files.pythonhosted.org/") ? NULL : address;
	entry->origin = (struct origin){ .file = address,
		                         .is_source = !wheel_at(address),
		                         .depends = depends };
	if (!str_has(address, "://") && !wheel_at(address)) {
		list_add(&listing->own_names, entry->name);
		return true;
	}
	return listing_add(listing, entry, listing->file, error);
}

static void refuse_platform(struct package_listing *listing)
{
	listing->refusal = str_fmt("%s has no packages for %s", path_name(listing->file),
	                           listing_conda_platform(listing));
}

/* From version 7 a platform may have a name of its own. One with CUDA is taken if there is one. */
static const char *pixi_platform(const struct package_listing *listing, const json_t *tree,
                                 const json_t *packages)
{
	const char *chosen = listing_conda_platform(listing);

	for_each (json_t, platform, tree_items(tree, "platforms")) {
		const char *name = tree_text(platform, "name");

		if (str_eq(tree_text(platform, "subdir"), listing_conda_platform(listing)) &&
		    json_object_get(packages, name) &&
		    (!json_object_get(packages, chosen) ||
		     str_has(strlist_join(tree_texts(platform, "virtual-packages"), " "),
		             "__cuda")))
			chosen = name;
	}
	return chosen;
}

bool read_pixi_lock(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);
	const char *name = str_or(strlist_first(listing->markers.groups), "default");
	const json_t *packages =
		tree_at(member_named(tree_at(tree, "environments"), name), "packages");
	struct tree_list items =
		tree_items(json_object_get(packages, pixi_platform(listing, tree, packages)), "");
	struct map wheels = { 0 };

	if (!tree || !lock_check_version(path, tree_at(tree, "version"), 7, error))
		return false;
	add_tidy_names(&listing->known_groups, tree_keys(tree, "environments"));
	for_each (json_t, row, tree_items(tree, "packages"))
		map_put(&wheels, str_or(tree_text(row, "pypi"), lock_address_of(row)), row);
	if (!items.count)
		refuse_platform(listing);
	for_each (json_t, item, items) {
		const char *address = tree_text(item, "pypi");
		const json_t *row = address ? map_get(&wheels, address) : NULL;

		if (row ? !add_wheel(listing, row, address,
		                     lock_names_in(tree_texts(row, "requires_dist")), error)
		        : !add_conda_package(listing, tree_text(item, "conda"), error))
			return false;
	}
	return true;
}

bool read_conda_lock(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);

	if (!tree || !lock_check_version(path, tree_at(tree, "version"), 1, error))
		return false;
	for_each (json_t, row, tree_items(tree, "package")) {
		const char *category =
			package_name_tidy(str_or(tree_text(row, "category"), "main"));
		const char *address = str_or(tree_text(row, "url"), "");

		strlist_add_new(&listing->known_extras, category);
		if (!str_eq(tree_text(row, "platform"), listing_conda_platform(listing)) ||
		    (!str_matches(category, "main|dev") &&
		     !strlist_has(listing->markers.extras, category)))
			continue;
		if (str_eq(tree_text(row, "manager"), "pip")
		            ? !add_wheel(listing, row, address,
		                         lock_names_in(tree_keys(row, "dependencies")), error)
		            : !add_conda_package(listing, address, error))
			return false;
	}
	if (!listing->entries.count)
		refuse_platform(listing);
	return true;
}
