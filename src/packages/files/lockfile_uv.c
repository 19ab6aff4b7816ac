/*
 * The part of lockfile.h that reads uv.lock. One name can stand there several times with the same
 * markers, so only the way from the project through the dependencies tells which copy counts.
 */
#include "packages/files/lockfile.h"

#include "base/path.h"
#include "base/pool.h"

struct visit {
	const json_t *package;
	const json_t *edges;
	const char *marker; /* of the way here, if that may or may not hold; else NULL */
};

struct lock_walk {
	struct package_listing *listing;
	struct map by_name; /* -> struct tree_list */
	struct map seen;
	LIST_OF(visit_list, struct visit) queue;
};

static const json_t *package_for(const struct lock_walk *walk, const json_t *edge)
{
	const struct tree_list *copies =
		map_get(&walk->by_name, str_or(tree_text(edge, "name"), ""));

	for (size_t i = 0; copies && i < copies->count; i++) {
		const json_t *copy = copies->items[i];

		if (copies->count == 1 ||
		    ((!tree_at(edge, "version") ||
		      json_equal(tree_at(edge, "version"), tree_at(copy, "version"))) &&
		     json_equal(tree_at(edge, "source"), tree_at(copy, "source"))))
			return copy;
	}
	return NULL;
}

static void enqueue(struct lock_walk *walk, const json_t *package, const json_t *edges,
                    const char *marker)
{
	if (map_first_visit(&walk->seen,
	                    str_fmt("%p %p", (const void *)package, (const void *)edges)))
		list_add(&walk->queue, MAKE(struct visit, package, edges, marker));
}

static void enqueue_with_extras(struct lock_walk *walk, const json_t *package,
                                struct strlist extras, const char *marker)
{
	enqueue(walk, package, tree_at(package, "dependencies"), marker);
	for_each (const char, extra, extras)
		enqueue(walk, package,
		        member_named(tree_at(package, "optional-dependencies"),
		                     package_name_tidy(extra)),
		        marker);
}

static bool is_local(const json_t *package)
{
	return tree_at(package, "source.editable") || tree_at(package, "source.virtual") ||
	       tree_at(package, "source.directory");
}

static bool add_package(struct lock_walk *walk, const struct visit *visit, struct error *error)
{
	const json_t *row = visit->package;
	struct locked_package package = {
		tree_text(row, "name"),
		tree_text(row, "version"),
		visit->marker,
		index_address(path_dir(walk->listing->file), tree_text(row, "source.registry")),
		.is_direct = tree_at(row, "source.url") || tree_at(row, "source.path"),
		.has_source = tree_at(row, "sdist") || tree_at(row, "source.git"),
	};

	if (!row || !map_first_visit(&walk->seen, str_fmt("%p", (const void *)row)))
		return true;
	if (is_local(row)) {
		add_tidy_names(&walk->listing->own_names, STRLIST(package.name));
		return true;
	}
	package.files = tree_items(row, package.is_direct ? "source" : "wheels");
	for_each (json_t, edge, tree_items(row, "dependencies"))
		list_add(&package.depends, package_name_tidy(str_or(tree_text(edge, "name"), "")));
	return lock_add(walk->listing, &package, error);
}

static bool follow(struct lock_walk *walk, const struct visit *visit, bool is_root,
                   struct error *error)
{
	for_each (json_t, edge, tree_items(visit->edges, "")) {
		const char *marker = tree_text(edge, "marker");
		enum truth holds = listing_marker_holds(walk->listing, marker, "", NULL);
		const json_t *package = holds == NEVER ? NULL : package_for(walk, edge);

		if (holds != NEVER && !package)
			return fail(error, "%s lacks %.60s, on which another package depends",
			            walk->listing->file,
			            str_or(tree_text(edge, "name"), "a package"));
		if (package && is_root && holds == CERTAINLY)
			add_tidy_names(&walk->listing->direct_names,
			               STRLIST(tree_text(edge, "name")));
		if (package)
			enqueue_with_extras(walk, package, tree_texts(edge, "extra"),
			                    holds == POSSIBLY ? marker : NULL);
	}
	return true;
}

/* In markers, uv calls an extra that conflicts with another "extra-4-mine-gpu". */
static void choose(struct lock_walk *walk, const json_t *root, const char *kind,
                   struct strlist names)
{
	const char *project = str_or(tree_text(root, "name"), "");

	for_each (const char, name, names)
		list_add(&walk->listing->markers.extras,
		         package_name_tidy(
				 str_fmt("%s-%zu-%s-%s", kind, strlen(project), project, name)));
}

static void start_at(struct lock_walk *walk, const json_t *root, struct strlist extras,
                     struct strlist groups)
{
	add_tidy_names(&walk->listing->known_extras, tree_keys(root, "optional-dependencies"));
	add_tidy_names(&walk->listing->known_groups, tree_keys(root, "dev-dependencies"));
	choose(walk, root, "extra", extras);
	choose(walk, root, "group", groups);
	enqueue_with_extras(walk, root, extras, NULL);
	for_each (const char, group, groups)
		enqueue(walk, root, member_named(tree_at(root, "dev-dependencies"), group), NULL);
}

/* The project itself, or else every member of its workspace. */
static struct tree_list roots_in(const struct package_listing *listing, const json_t *tree)
{
	struct tree_list own = { 0 };
	struct tree_list members = { 0 };

	for_each (json_t, package, tree_items(tree, "package")) {
		const char *place = str_or(tree_text(package, "source.editable"),
		                           tree_text(package, "source.virtual"));

		if (listing->member ? place && fs_same(listing->machine, listing->member,
		                                       path_join(path_dir(listing->file), place))
		                    : str_eq(place, "."))
			list_add(&own, package);
		else if (strlist_has(tree_texts(tree, "manifest.members"),
		                     tree_text(package, "name")))
			list_add(&members, package);
	}
	return own.count ? own : members;
}

bool read_uv_lock(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);
	struct lock_walk walk = { .listing = listing };
	struct strlist extras = listing->markers.extras;

	if (!tree || !lock_check_version(path, tree_at(tree, "version"), 1, error))
		return false;

	struct strlist groups = groups_to_install(
		listing,
		manifest_tree_beside(listing,
	                             listing->member ? path_join(listing->member, "uv.lock") : path,
	                             "pyproject.toml"));

	listing->python_spec = poetry_spec(str_or(tree_text(tree, "requires-python"), ""));
	listing->has_indexes = true;
	list_unshare(&listing->markers.extras);
	for_each (json_t, package, tree_items(tree, "package")) {
		const char *name = str_or(tree_text(package, "name"), "");

		if (!map_get(&walk.by_name, name))
			map_put(&walk.by_name, name, NEW(struct tree_list));
		list_add((struct tree_list *)map_get(&walk.by_name, name), package);
	}
	for_each (json_t, root, roots_in(listing, tree))
		start_at(&walk, root, extras, groups);

	size_t roots = walk.queue.count;

	for (size_t i = 0; i < walk.queue.count; i++)
		if (!add_package(&walk, walk.queue.items[i], error) ||
		    !follow(&walk, walk.queue.items[i], i < roots, error))
			return false;
	return true;
}
