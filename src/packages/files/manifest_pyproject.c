/* The part of manifest.h that reads a pyproject.toml as a whole: its groups, limits and indexes. */
#include "packages/files/manifest.h"

#include "base/path.h"

static struct strlist all_groups(const json_t *tree)
{
	struct strlist groups = { 0 };

	for_each (const char, table,
	          STRLIST("dependency-groups", "tool.poetry.group", "tool.pdm.dev-dependencies"))
		add_tidy_names(&groups, tree_keys(tree, table));
	if (tree_at(tree, "tool.uv.dev-dependencies") ||
	    tree_at(tree, "tool.poetry.dev-dependencies"))
		strlist_add_new(&groups, "dev");
	return groups;
}

struct strlist groups_to_install(const struct package_listing *listing, const json_t *pyproject)
{
	struct strlist of_uv = tree_texts(pyproject, "tool.uv.default-groups");
	bool takes_all = tree_at(pyproject, "tool.poetry") || tree_at(pyproject, "tool.pdm") ||
	                 str_eq(tree_text(pyproject, "tool.uv.default-groups"), "all");
	struct strlist groups = { 0 };

	add_tidy_names(&groups, listing->markers.groups);
	add_tidy_names(&groups,
	               tree_at(pyproject, "tool.uv.default-groups") ? of_uv : STRLIST("dev"));
	for_each (const char, group, takes_all ? all_groups(pyproject) : (struct strlist){ 0 })
		if (!json_is_true(
			    tree_at(member_named(tree_at(pyproject, "tool.poetry.group"), group),
		                    "optional")))
			strlist_add_new(&groups, group);
	return groups;
}

static void check_conflicts(const struct pyproject *project, struct strlist groups)
{
	for_each (json_t, conflict, tree_items(project->tree, "tool.uv.conflicts")) {
		struct strlist chosen = { 0 };

		for_each (json_t, item, tree_items(conflict, "")) {
			const char *extra = tree_text(item, "extra");
			const char *name = str_or(extra, str_or(tree_text(item, "group"), ""));

			if (strlist_has(extra ? project->listing->markers.extras : groups,
			                package_name_tidy(name)))
				list_add(&chosen, name);
		}
		if (chosen.count > 1)
			project->listing->refusal =
				str_fmt("%s says that %s exclude each other", project->path,
			                strlist_enumerate(chosen));
	}
}

/* An override whose marker does not hold takes its package out. */
static bool add_limits(const struct pyproject *project, struct error *error)
{
	struct package_listing *listing = project->listing;
	struct strlist overrides = tree_texts(project->tree, "tool.uv.override-dependencies");
	const json_t *of_pdm = tree_at(project->tree, "tool.pdm.resolution.overrides");

	for_each (const char, name, tree_keys(of_pdm, "")) {
		const char *spec = str_or(json_string_value(json_object_get(of_pdm, name)), "");

		list_add(&overrides, str_fmt("%s%s%s", name,
		                             str_matches(spec, "[0-9]*") ? "=="
		                             : str_has(spec, "://")      ? " @ "
		                                                         : "",
		                             spec));
	}
	for_each (const char, name, tree_texts(project->tree, "tool.uv.exclude-dependencies"))
		strlist_add(&listing->dropped, package_name_tidy(name));
	for_each (const char, text, overrides) {
		struct requirement *entry = pyproject_entry(project, text, error);

		if (!entry)
			return false;
		if (listing_marker_holds(listing, entry->marker, "", NULL) == NEVER)
			list_add(&listing->dropped, entry->name);
		else
			list_add(&listing->overrides, entry);
	}
	for_each (const char, text, tree_texts(project->tree, "tool.uv.constraint-dependencies")) {
		struct requirement *entry = pyproject_entry(project, text, error);

		if (entry)
			entry->is_optional = true;
		if (!entry || !listing_add(listing, entry, project->path, error))
			return false;
	}
	return true;
}

static void add_indexes(const struct pyproject *project)
{
	struct package_listing *listing = project->listing;
	struct index_settings *settings = &listing->indexes;
	const json_t *tree = project->tree;
	const json_t *own_file = manifest_tree_beside(listing, project->path, "uv.toml");

	if (tree_at(tree, "tool.uv") || own_file ||
	    fs_exists(listing->machine, path_join(pyproject_dir(project), "uv.lock")))
		settings->rules = RULES_OF_UV;
	else if (tree_at(tree, "tool.poetry.source") || tree_at(tree, "tool.pdm.source"))
		settings->rules = RULES_OF_OTHER;
	indexes_add_uv_table(settings, own_file, pyproject_dir(project));
	indexes_add_uv_table(settings, tree_at(tree, "tool.uv"), pyproject_dir(project));
	add_poetry_indexes(settings, tree);
	for_each (json_t, index, tree_items(tree, "tool.pdm.source")) {
		const char *address =
			index_address(pyproject_dir(project), tree_text(index, "url"));

		if (str_eq(tree_text(index, "name"), "pypi"))
			settings->main = address;
		else if (!tree_at(index, "include_packages"))
			strlist_add_new(str_eq(tree_text(index, "type"), "find_links")
			                        ? &settings->links
			                        : &settings->extra,
			                address);
	}
}

static bool is_in_conflict(const json_t *tree, const char *kind, const char *name)
{
	for_each (json_t, conflict, tree_items(tree, "tool.uv.conflicts"))
		for_each (json_t, item, tree_items(conflict, ""))
			if (str_eq(package_name_tidy(str_or(tree_text(item, kind), "")), name))
				return true;
	return false;
}

/* uv, Poetry and PDM lock all extras and groups together, so one that is not chosen still limits
 * the rest. */
static struct strlist with_the_unchosen(const struct pyproject *project, const char *kind,
                                        struct strlist chosen, struct strlist known)
{
	struct package_listing *listing = project->listing;
	struct strlist all = { 0 };

	strlist_add_all(&all, chosen);
	if (listing->indexes.rules != RULES_OF_UV && !tree_at(project->tree, "tool.poetry") &&
	    !tree_at(project->tree, "tool.pdm"))
		return chosen;
	for_each (const char, name, known)
		if (!strlist_has(chosen, name) && !is_in_conflict(project->tree, kind, name))
			list_add(&all, name);
	listing->locks_more |= all.count > chosen.count;
	return listing->reads_all ? all : chosen;
}

/* uv installs every member of a workspace that is no package itself, and locks those of any. */
static bool add_members(const struct pyproject *root, struct error *error)
{
	struct package_listing *listing = root->listing;
	struct strlist members = pyproject_members(root);
	bool installs_all = !tree_at(root->tree, "project") && !listing->member;

	listing->locks_more |= members.count && !installs_all;
	if (listing->member)
		list_add(&members, pyproject_dir(root));
	for_each (const char, dir,
	          installs_all || listing->reads_all ? members : (struct strlist){ 0 })
		if (!add_local_project(listing, dir, (struct strlist){ 0 }, dir, error))
			return false;
	return true;
}

static bool add_chosen(const struct pyproject *project, struct error *error)
{
	struct package_listing *listing = project->listing;
	const json_t *tree = project->tree;
	struct strlist groups = groups_to_install(listing, tree);

	for_each (const char, table,
	          STRLIST("project.optional-dependencies", "tool.poetry.extras",
	                  "tool.setuptools.dynamic.optional-dependencies"))
		add_tidy_names(&listing->known_extras, tree_keys(tree, table));
	strlist_add_all_new(&listing->known_groups, all_groups(tree));
	check_conflicts(project, groups);
	if (!pyproject_states_dependencies(tree) && !tree_at(tree, "tool.uv.workspace")) {
		strlist_add_new(&listing->unread, project->path);
		groups = listing->markers.groups;
	}
	return add_pyproject(
		project,
		with_the_unchosen(project, "extra", listing->markers.extras, listing->known_extras),
		with_the_unchosen(project, "group", groups, listing->known_groups), error);
}

/* A workspace's root has the indexes and the limits for each of its members. */
bool read_pyproject(struct package_listing *listing, const char *path, struct error *error)
{
	const char *own = listing->member ? path_join(listing->member, "pyproject.toml") : path;
	struct pyproject root = { listing, path, .tree = manifest_tree(listing, path, error) };
	struct pyproject project = { listing, own, .tree = manifest_tree(listing, own, error) };

	if (!root.tree || !project.tree)
		return false;

	const char *python = str_or(tree_text(project.tree, "project.requires-python"),
	                            tree_text(project.tree, "tool.poetry.dependencies.python"));

	listing->python_spec = python ? poetry_spec(python) : NULL;
	add_indexes(&root);
	return add_chosen(&project, error) && add_members(&root, error) && add_limits(&root, error);
}

const char *workspace_around(const struct package_listing *blank, const char *dir)
{
	struct package_listing scratch = *blank;

	for (const char *above = dir; !str_eq(above, "/");) {
		const char *path = path_join(above = path_dir(above), "pyproject.toml");
		struct pyproject root = { &scratch, path,
			                  .tree = manifest_tree(&scratch, path, NULL) };

		if (root.tree)
			return fs_is_among(blank->machine, dir, pyproject_members(&root)) ? above
			                                                                  : NULL;
	}
	return NULL;
}

bool manifest_is_for(const char *tool, const struct package_listing *asked)
{
	struct machine *machine = asked->machine;
	const char *dir = path_dir(asked->file);

	if (!str_ends(asked->file, "pyproject.toml"))
		return false;
	return fs_exists(machine, path_join(dir, str_fmt("%s.lock", tool))) ||
	       (asked->indexes.rules != RULES_OF_UV &&
	        tree_at(map_get(asked->trees, asked->file), str_fmt("tool.%s", tool)));
}
