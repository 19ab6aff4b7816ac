/* The part of manifest.h that follows a pyproject.toml's dependencies through extras and sources.
 */
#include "packages/files/manifest.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

const char *pyproject_dir(const struct pyproject *project)
{
	return fs_absolute(project->listing->machine, path_dir(project->path));
}

static const char *own_name(const json_t *tree)
{
	return package_name_tidy(str_or(tree_text(tree, "project.name"),
	                                str_or(tree_text(tree, "tool.poetry.name"), "")));
}

/* The main file, whose sources and indexes also serve the members of its workspace. */
static struct pyproject root_of(const struct pyproject *project)
{
	struct package_listing *listing = project->listing;
	const json_t *tree = map_get(listing->trees, listing->file);

	return tree ? (struct pyproject){ listing, listing->file, .tree = tree } : *project;
}

struct strlist pyproject_members(const struct pyproject *root)
{
	struct strlist dirs = { 0 };

	for_each (const char, pattern, tree_texts(root->tree, "tool.uv.workspace.members"))
		strlist_add_all(&dirs,
		                fs_glob(root->listing->machine, pyproject_dir(root), pattern));
	return dirs;
}

static const char *member_dir(const struct pyproject *project, const char *name)
{
	struct pyproject root = root_of(project);

	for_each (const char, dir, pyproject_members(&root))
		if (str_eq(own_name(manifest_tree(root.listing, path_join(dir, "pyproject.toml"),
		                                  NULL)),
		           name))
			return dir;
	return str_eq(own_name(root.tree), name) ? pyproject_dir(&root) : NULL;
}

/* uv and Poetry refer to an index by its name, and pixi by its address. */
static const char *index_named(const struct pyproject *project, const char *name)
{
	struct pyproject root = root_of(project);
	const json_t *trees[] = { project->tree, root.tree };

	for (size_t i = 0; i < ARRAY_SIZE(trees); i++)
		for_each (const char, table, STRLIST("tool.uv.index", "tool.poetry.source"))
			for_each (json_t, index, tree_items(trees[i], table))
				if (str_eq(tree_text(index, "name"), name))
					return index_address(pyproject_dir(project),
					                     tree_text(index, "url"));
	return str_has(name, "://") ? name : NULL;
}

bool add_from_source(const struct pyproject *project, struct requirement *entry,
                     const json_t *source, struct error *error)
{
	struct package_listing *listing = project->listing;
	const char *place = index_address(pyproject_dir(project), str_or(tree_text(source, "path"),
	                                                                 tree_text(source, "url")));

	if (tree_at(source, "workspace"))
		place = str_or(member_dir(project, entry->name), "/nonexistent");
	if (!place && entry->url && !str_matches(entry->url, "http*|git+*"))
		place = index_address(pyproject_dir(project),
		                      str_or(str_after(entry->url, "}/"),
		                             str_or(str_skip(entry->url, "file://"), entry->url)));
	if (place && !str_has(place, "://") && fs_is_dir(listing->machine, place))
		return listing_marker_holds(listing, entry->marker, "", NULL) == NEVER ||
		       add_local_project(listing, place, entry->extras, project->path, error);

	const struct requirement *file = place ? entry_at(place) : NULL;

	entry->url = str_or(place, str_or(tree_text(source, "git"), entry->url));
	if (file) {
		entry->spec = file->spec;
		entry->tag = file->tag;
	}
	entry->origin.index = str_or(index_named(project, str_or(tree_text(source, "index"),
	                                                         tree_text(source, "source"))),
	                             entry->origin.index);
	return listing_add(listing, entry, project->path, error);
}

static bool source_applies(const struct pyproject *project, const json_t *source)
{
	const struct marker_values *chosen = &project->listing->markers;
	const char *extra = tree_text(source, "extra");
	const char *group = tree_text(source, "group");

	return (!extra || strlist_has(chosen->extras, package_name_tidy(extra))) &&
	       (!group || strlist_has(groups_to_install(project->listing, project->tree),
	                              package_name_tidy(group))) &&
	       listing_marker_holds(
		       project->listing,
		       str_or(tree_text(source, "marker"), tree_text(source, "markers")), "",
		       NULL) != NEVER;
}

static const json_t *source_of(const struct pyproject *project, const char *name)
{
	const json_t *tables[] = { tree_at(project->tree, "tool.uv.sources"),
		                   tree_at(project->tree, "tool.poetry.dependencies"),
		                   tree_at(root_of(project).tree, "tool.uv.sources") };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for_each (json_t, source, tree_items(member_named(tables[i], name), ""))
			if (source_applies(project, source))
				return source;
	return NULL;
}

static const char *pdm_index_for(const struct pyproject *project, const char *name)
{
	for_each (json_t, index, tree_items(project->tree, "tool.pdm.source"))
		for_each (const char, pattern, tree_texts(index, "include_packages"))
			if (str_matches(name, str_replace(pattern, "-", "_")))
				return tree_text(index, "url");
	return NULL;
}

struct requirement *pyproject_entry(const struct pyproject *project, const char *text,
                                    struct error *error)
{
	/* PDM writes an editable dependency as pip does. */
	const char *editable = str_skip(text, "-e ");
	struct requirement *entry = entry_parse(str_or(editable, text));

	if (!entry && editable)
		entry = entry_at(editable);
	if (entry && !entry->build)
		return entry;
	manifest_refuse(project->path, text, "torch==2.4.1", error);
	return NULL;
}

static bool add_dependencies(const struct pyproject *project, struct strlist texts,
                             struct error *error)
{
	for_each (const char, text, texts) {
		struct requirement *entry = pyproject_entry(project, text, error);

		if (!entry)
			return false;
		entry->origin.index = pdm_index_for(project, entry->name);
		if (str_eq(entry->name, own_name(project->tree))
		            ? listing_marker_holds(project->listing, entry->marker, "", NULL) !=
		                              NEVER &&
		                      !add_pyproject(project, entry->extras, (struct strlist){ 0 },
		                                     error)
		            : !add_from_source(project, entry, source_of(project, entry->name),
		                               error))
			return false;
	}
	return true;
}

/* setuptools and Hatch can take the dependencies from requirements files. */
static bool add_files(const struct pyproject *project, struct strlist names, struct error *error)
{
	for_each (const char, name, names)
		if (!read_requirements(project->listing, path_join(pyproject_dir(project), name),
		                       error))
			return false;
	return true;
}

static bool is_new(const struct pyproject *project, const char *kind, const char *name)
{
	return map_first_visit(&project->listing->mentions,
	                       str_fmt("%s\n%s\n%s", pyproject_dir(project), kind, name));
}

static bool add_extra(const struct pyproject *project, const char *name, struct error *error)
{
	const json_t *tree = project->tree;
	struct strlist of_poetry = { 0 };

	if (!is_new(project, "extra", name))
		return true;
	for_each (const char, text,
	          tree_texts(member_named(tree_at(tree, "tool.poetry.extras"), name), ""))
		list_add(&of_poetry, package_name_tidy(str_until(text, "[ ")));
	return add_dependencies(
		       project,
		       tree_texts(
			       member_named(tree_at(tree, "project.optional-dependencies"), name),
			       ""),
		       error) &&
	       add_files(
		       project,
		       tree_texts(member_named(
					  tree_at(tree,
	                                          "tool.setuptools.dynamic.optional-dependencies"),
					  name),
	                          "file"),
		       error) &&
	       (!of_poetry.count ||
	        add_poetry_table(project, tree_at(tree, "tool.poetry.dependencies"), of_poetry,
	                         error));
}

static bool add_group(const struct pyproject *project, const char *name, int depth,
                      struct error *error)
{
	const json_t *tree = project->tree;
	const json_t *group = member_named(tree_at(tree, "dependency-groups"), name);
	bool is_dev = str_eq(name, "dev");

	if (!is_new(project, "group", name))
		return true;
	if (depth > MAX_LIST_FILES)
		return fail(error, "%s: groups include each other deeper than the limit of %d",
		            project->path, MAX_LIST_FILES);
	for_each (json_t, item, tree_items(group, ""))
		if (tree_text(item, "include-group") &&
		    !add_group(project, package_name_tidy(tree_text(item, "include-group")),
		               depth + 1, error))
			return false;
	return add_dependencies(project, tree_texts(group, ""), error) &&
	       add_dependencies(
		       project,
		       tree_texts(member_named(tree_at(tree, "tool.pdm.dev-dependencies"), name),
	                          ""),
		       error) &&
	       add_poetry_table(project,
	                        tree_at(member_named(tree_at(tree, "tool.poetry.group"), name),
	                                "dependencies"),
	                        (struct strlist){ 0 }, error) &&
	       (!is_dev ||
	        (add_dependencies(project, tree_texts(tree, "tool.uv.dev-dependencies"), error) &&
	         add_poetry_table(project, tree_at(tree, "tool.poetry.dev-dependencies"),
	                          (struct strlist){ 0 }, error)));
}

static bool add_base(const struct pyproject *project, struct error *error)
{
	const json_t *tree = project->tree;

	strlist_add_new(&project->listing->own_names, own_name(tree));
	if (tree_at(tree, "project.dependencies"))
		return add_dependencies(project, tree_texts(tree, "project.dependencies"), error);
	return add_poetry_table(project, tree_at(tree, "tool.poetry.dependencies"),
	                        (struct strlist){ 0 }, error) &&
	       add_files(project, tree_texts(tree, "tool.setuptools.dynamic.dependencies.file"),
	                 error) &&
	       add_files(project,
	                 tree_texts(tree, "tool.hatch.metadata.hooks.requirements_txt.files"),
	                 error);
}

bool add_pyproject(const struct pyproject *project, struct strlist extras, struct strlist groups,
                   struct error *error)
{
	if (project->depth > MAX_LIST_FILES)
		return fail(
			error,
			"%s: extras and folders refer to each other deeper than the limit of %d",
			project->path, MAX_LIST_FILES);

	struct pyproject inner = *project;

	inner.depth++;
	if (is_new(project, "base", "") && !add_base(&inner, error))
		return false;
	for_each (const char, extra, extras)
		if (!add_extra(&inner, extra, error))
			return false;
	for_each (const char, group, groups)
		if (!add_group(&inner, group, 0, error))
			return false;
	return true;
}

bool pyproject_states_dependencies(const json_t *tree)
{
	for_each (const char, key,
	          STRLIST("project.dependencies", "tool.poetry.dependencies",
	                  "tool.setuptools.dynamic.dependencies",
	                  "tool.hatch.metadata.hooks.requirements_txt"))
		if (tree_at(tree, key))
			return true;
	return tree_at(tree, "project") &&
	       !strlist_has(tree_texts(tree, "project.dynamic"), "dependencies");
}

bool add_local_project(struct package_listing *listing, const char *dir, struct strlist extras,
                       const char *place, struct error *error)
{
	const char *path = path_join(str_or(fs_real(listing->machine, dir), dir), "pyproject.toml");
	struct pyproject project = { listing, path, .tree = NULL };
	size_t before = listing->entries.count;

	if (map_first_visit(&listing->files, path) && listing->files.count > MAX_LIST_FILES)
		return fail(error, "%s: the list includes more than the limit of %d files", place,
		            MAX_LIST_FILES);
	if (fs_exists(listing->machine, path) &&
	    !(project.tree = manifest_tree(listing, path, error)))
		return false;
	if (pyproject_states_dependencies(project.tree))
		return add_pyproject(&project, extras, (struct strlist){ 0 }, error);
	if (fs_exists(listing->machine, path_join(dir, "setup.cfg")) &&
	    !add_setup_cfg(listing, path_join(dir, "setup.cfg"), extras, error))
		return false;
	if (listing->entries.count == before)
		strlist_add_new(&listing->unread, place);
	return true;
}
