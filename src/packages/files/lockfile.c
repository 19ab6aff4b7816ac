#include "packages/files/lockfile.h"

#include "base/path.h"
#include "catalog/products.h"
#include "packages/spec.h"
#include "packages/wheel.h"

const char *lock_address_of(const json_t *file)
{
	for_each (const char, key, STRLIST("url", "path", "file", "filename", "name"))
		if (tree_text(file, key))
			return tree_text(file, key);
	return "";
}

/* A compiled wheel beats a pure one. Most files are for other systems, which a glance shows. */
static const char *best_wheel(const struct package_listing *listing, struct tree_list files)
{
	const char *pure = NULL;

	for_each (json_t, file, files) {
		const char *address = lock_address_of(file);
		const struct wheel *wheel =
			str_has(address, listing->markers.processor) || str_has(address, "any.whl")
				? wheel_at(address)
				: NULL;

		if (!wheel || !wheel_suits_python(wheel, listing->markers.python) ||
		    !wheel_suits_system(wheel, listing->markers.processor, listing->glibc))
			continue;
		if (!str_eq(wheel->platforms, "any"))
			return address;
		pure = address;
	}
	return pure;
}

static bool has_source(const struct locked_package *package)
{
	for_each (json_t, file, package->files)
		if (!wheel_at(lock_address_of(file)))
			return true;
	return package->has_source;
}

bool lock_add(struct package_listing *listing, const struct locked_package *package,
              struct error *error)
{
	struct requirement *entry = entry_pinned(package->name, package->version);

	if (!entry)
		return fail(error, "%s: a package has no valid name or version", listing->file);
	if (listing_marker_holds(listing, package->marker, "", NULL) == NEVER)
		return true;

	const char *wheel = best_wheel(listing, package->files);
	bool is_source = !wheel && has_source(package);

	if (!wheel && !is_source && package->files.count) {
		if (package->may_be_for_others)
			return true;
		listing->refusal =
			str_fmt("%s has no wheel of %s for Python %s on %s with glibc %s",
		                path_name(listing->file), requirement_text(entry),
		                version_label(version_first(listing->markers.python, 2)),
		                listing->markers.processor, version_label(listing->glibc));
		listing->lacks_wheel = true;
	}
	entry->marker = package->marker;
	entry->url =
		package->is_direct && wheel ? index_address(path_dir(listing->file), wheel) : NULL;
	entry->origin =
		(struct origin){ .index = index_is_pypi(package->index) ? NULL : package->index,
		                 .file = wheel,
		                 .is_source = is_source,
		                 .depends = package->depends };
	return listing_add(listing, entry, listing->file, error);
}

bool lock_check_version(const char *path, const json_t *version, int newest, struct error *error)
{
	long long major = json_is_integer(version)
	                          ? json_integer_value(version)
	                          : version_parse(json_string_value(version)).part[0];

	if (!major)
		return fail(error, "%s is not a lock file of that kind: it states no version",
		            path);
	return major <= newest ||
	       fail(error, "%s has version %lld of its format, and cudacfg reads up to %d", path,
	            major, newest);
}

struct strlist lock_names_in(struct strlist requirements)
{
	struct strlist names = { 0 };

	for_each (const char, text, requirements)
		if (!str_has(str_after(text, ";"), "extra"))
			list_add(&names, package_name_tidy(package_name_at(text)));
	return names;
}

bool read_pylock(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);

	if (!tree || !lock_check_version(path, tree_at(tree, "lock-version"), 1, error))
		return false;
	listing->python_spec = tree_text(tree, "requires-python")
	                               ? poetry_spec(tree_text(tree, "requires-python"))
	                               : NULL;
	add_tidy_names(&listing->known_extras, tree_texts(tree, "extras"));
	add_tidy_names(&listing->known_groups, tree_texts(tree, "dependency-groups"));
	list_unshare(&listing->markers.groups);
	add_tidy_names(&listing->markers.groups, tree_texts(tree, "default-groups"));
	listing->markers.has_sets = true;
	for_each (json_t, row, tree_items(tree, "packages")) {
		struct locked_package package = {
			tree_text(row, "name"),
			tree_text(row, "version"),
			tree_text(row, "marker"),
			tree_text(row, "index"),
			.files = tree_items(row, tree_at(row, "archive") ? "archive" : "wheels"),
			.has_source = tree_at(row, "sdist") || tree_at(row, "vcs"),
		};

		package.is_direct = !package.index && package.files.count &&
		                    !str_has(lock_address_of(package.files.items[0]),
		                             "://files.pythonhosted.org/");
		for_each (json_t, dependency, tree_items(row, "dependencies"))
			add_tidy_names(&package.depends, STRLIST(tree_text(dependency, "name")));
		if (tree_at(row, "directory"))
			add_tidy_names(&listing->own_names, STRLIST(package.name));
		else if (!lock_add(listing, &package, error))
			return false;
	}
	return true;
}

/* From version 2.1 a package names its groups, and its marker may differ among them. */
static bool poetry_installs(const json_t *row, struct strlist groups, const struct map *of_extras,
                            const char **marker)
{
	struct strlist markers = { 0 };
	bool is_plain = false;

	if (!tree_at(row, "groups"))
		return !json_is_true(tree_at(row, "optional")) ||
		       map_get(of_extras, package_name_tidy(str_or(tree_text(row, "name"), "")));
	for_each (const char, group, tree_texts(row, "groups")) {
		const char *own =
			str_or(tree_text(row, "markers"),
		               json_string_value(json_object_get(tree_at(row, "markers"), group)));

		if (!str_eq(group, "main") && !strlist_has(groups, package_name_tidy(group)))
			continue;
		is_plain |= !own;
		strlist_add(&markers, own ? str_fmt("(%s)", own) : NULL);
	}
	*marker = is_plain ? NULL : strlist_join(markers, " or ");
	return is_plain || markers.count;
}

/* An old lock marks a package as optional, but lists only the direct ones under each extra. */
static struct map poetry_packages_of_extras(const struct package_listing *listing,
                                            const json_t *tree)
{
	struct strlist names = { 0 };
	struct map rows = { 0 };
	struct map reached = { 0 };

	for_each (json_t, row, tree_items(tree, "package"))
		map_put(&rows, package_name_tidy(str_or(tree_text(row, "name"), "")), row);
	for_each (const char, extra, listing->markers.extras)
		strlist_add_all(&names, lock_names_in(tree_texts(
						member_named(tree_at(tree, "extras"), extra), "")));
	for (size_t i = 0; i < names.count; i++)
		if (map_first_visit(&reached, names.items[i]))
			add_tidy_names(&names,
			               tree_keys(map_get(&rows, names.items[i]), "dependencies"));
	return reached;
}

bool read_poetry_lock(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);

	if (!tree || !lock_check_version(path, tree_at(tree, "metadata.lock-version"), 2, error))
		return false;

	struct strlist groups =
		groups_to_install(listing, manifest_tree_beside(listing, path, "pyproject.toml"));
	struct map of_extras = poetry_packages_of_extras(listing, tree);

	listing->python_spec = poetry_spec(str_or(tree_text(tree, "metadata.python-versions"), ""));
	listing->has_indexes = true;
	add_tidy_names(&listing->known_extras, tree_keys(tree, "extras"));
	for_each (json_t, row, tree_items(tree, "package")) {
		const char *kind = tree_text(row, "source.type");
		struct locked_package package = {
			tree_text(row, "name"),
			tree_text(row, "version"),
			.index = str_eq(kind, "legacy") ? tree_text(row, "source.url") : NULL,
			.is_direct = str_matches(kind, "url|file"),
			.has_source = str_matches(kind, "git|directory"),
			.may_be_for_others = !tree_at(row, "groups"),
		};

		package.files = tree_items(row, package.is_direct ? "source" : "files");
		for_each (const char, name, tree_keys(row, "dependencies"))
			if (!tree_at(json_object_get(tree_at(row, "dependencies"), name),
			             "optional"))
				list_add(&package.depends, package_name_tidy(name));
		if (poetry_installs(row, groups, &of_extras, &package.marker) &&
		    !lock_add(listing, &package, error))
			return false;
	}
	return true;
}

/* PDM calls the extras groups too. */
bool read_pdm_lock(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);

	if (!tree || !lock_check_version(path, tree_at(tree, "metadata.lock_version"), 4, error))
		return false;

	struct strlist groups =
		groups_to_install(listing, manifest_tree_beside(listing, path, "pyproject.toml"));

	strlist_add_all(&groups, listing->markers.extras);
	list_add(&groups, "default");
	for_each (json_t, row, tree_items(tree, "package")) {
		struct locked_package package = {
			tree_text(row, "name"),
			tree_text(row, "version"),
			tree_text(row, "marker"),
			.is_direct = tree_at(row, "url"),
			.files = tree_items(row, tree_at(row, "url") ? "" : "files"),
			.has_source = tree_at(row, "git") || tree_at(row, "path"),
			.may_be_for_others = !tree_at(row, "groups"),
			.depends = lock_names_in(tree_texts(row, "dependencies")),
		};
		bool is_wanted = package.may_be_for_others;

		for_each (const char, group, tree_texts(row, "groups"))
			is_wanted |= strlist_has(groups, package_name_tidy(group));
		if (is_wanted && !tree_at(row, "extras") && !lock_add(listing, &package, error))
			return false;
	}
	return true;
}

/* An index is known by its host and path, whatever login or final slash its address has. */
static const char *index_identity(const char *address)
{
	const char *rest = str_or(str_after(address, "://"), str_or(address, ""));

	return index_is_pypi(address)
	               ? ""
	               : strlist_join(strlist_split(str_or(str_after(rest, "@"), rest), "/"), "/");
}

static bool satisfies(const struct package_listing *locked, const struct requirement *entry,
                      const struct requirement *wanted)
{
	if (locked->has_indexes && wanted->origin.index && !entry->url &&
	    !str_eq(index_identity(wanted->origin.index), index_identity(entry->origin.index)))
		return false;
	return (!spec_pin(entry->spec) || requirement_allows(wanted, spec_pin(entry->spec))) &&
	       (!wanted->tag || str_eq(wanted->tag, entry->tag));
}

/* The manifest may have dropped the index for CPU builds that a package is locked to. */
static bool has_lost_index(const struct package_listing *asked, const struct requirement *entry,
                           const struct requirement *wanted)
{
	const char *tag = index_tag(entry->origin.index);
	bool is_named = str_eq(tag, index_tag(wanted->origin.index)) ||
	                str_eq(tag, index_tag(asked->indexes.main));

	for_each (const char, address, asked->indexes.extra)
		is_named |= str_eq(tag, index_tag(address));
	for_each (const char, address, asked->indexes.later)
		is_named |= str_eq(tag, index_tag(address));
	return tag && !is_named && product_named(entry->name);
}

static struct map by_name(const struct package_listing *listing)
{
	struct map entries = { 0 };

	for_each (struct requirement, entry, listing->entries)
		if (!entry->is_optional)
			map_put(&entries, entry->name, entry);
	return entries;
}

static const char *no_longer_asked(const char *package)
{
	return str_fmt("it has %s, which the manifest no longer asks for", package);
}

const char *lock_staleness(const struct package_listing *locked,
                           const struct package_listing *asked)
{
	struct map in_lock = by_name(locked);
	struct map in_manifest = by_name(asked);
	/* A conda package may stand for a wheel of another name. */
	bool has_conda = false;

	for_each (struct requirement, entry, locked->entries)
		has_conda |= entry->build != NULL;
	if (locked->refusal)
		return NULL;
	for_each (struct requirement, wanted, asked->overrides) {
		const struct requirement *entry = map_get(&in_lock, wanted->name);

		if (entry && !satisfies(locked, entry, wanted))
			return no_longer_asked(requirement_text(entry));
	}
	for_each (struct requirement, wanted, asked->entries) {
		const struct requirement *entry = map_get(&in_lock, wanted->name);

		if (map_get(&asked->undecided, wanted->name) ||
		    strlist_has(locked->own_names, wanted->name))
			continue;
		if (entry && !entry->build == !wanted->build &&
		    (!satisfies(locked, entry, wanted) ||
		     (locked->has_indexes && !wanted->is_optional &&
		      has_lost_index(asked, entry, wanted))))
			return no_longer_asked(requirement_text(entry));
		if (!entry && !wanted->is_optional && (wanted->build || !has_conda))
			return str_fmt("it lacks %s", wanted->written);
	}
	for_each (const char, name,
	          asked->unread.count ? (struct strlist){ 0 } : locked->direct_names)
		if (!map_get(&in_manifest, name) && !strlist_has(asked->own_names, name) &&
		    !strlist_has(locked->own_names, name))
			return no_longer_asked(str_replace(name, "_", "-"));
	return NULL;
}
