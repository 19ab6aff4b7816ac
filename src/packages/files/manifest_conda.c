/* The part of manifest.h that reads conda's environment.yml and pixi's manifests. */
#include "packages/files/manifest.h"

#include "base/path.h"

static bool add_conda_entry(struct package_listing *listing, const char *text, const char *path,
                            struct error *error)
{
	struct requirement *entry = str_has(text, "://") && !str_has(text, "::")
	                                    ? entry_at(text)
	                                    : entry_parse_conda(text);

	if (!entry)
		return manifest_refuse(path, text, "pytorch=2.5", error);
	if (str_eq(entry->name, "python") && *entry->spec)
		listing->python_spec = entry->spec;
	return listing_add(listing, entry, path, error);
}

bool read_environment_yml(struct package_listing *listing, const char *path, struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);

	if (!tree)
		return false;
	if (!tree_at(tree, "dependencies"))
		return fail(error, "%s is not a conda environment: it has no 'dependencies'", path);
	strlist_add_all_new(&listing->channels, tree_texts(tree, "channels"));
	for_each (json_t, item, tree_items(tree, "dependencies")) {
		const char *text = str_or(json_string_value(item), tree_text(item, "sel(linux)"));

		if (text && *text && !add_conda_entry(listing, text, path, error))
			return false;
		/* An alias of YAML can repeat a list, so its lines count again. */
		for_each (const char, line, tree_texts(item, "pip"))
			if (!manifest_count_text(listing, line, path, error) ||
			    !add_requirement_lines(listing, line, path, error))
				return false;
	}
	return true;
}

/* A dependency of pixi's is a range, or a table with a range under "version". */
static const char *range_of(const json_t *value)
{
	return str_or(json_string_value(value), str_or(tree_text(value, "version"), "*"));
}

static bool add_pixi_tables(const struct pyproject *project, const json_t *holder,
                            struct error *error)
{
	const json_t *of_conda = tree_at(holder, "dependencies");
	const json_t *of_pypi = tree_at(holder, "pypi-dependencies");

	for_each (const char, name, tree_keys(of_conda, "")) {
		const json_t *value = json_object_get(of_conda, name);
		const char *channel = tree_text(value, "channel");

		if (!add_conda_entry(project->listing,
		                     str_fmt("%s%s%s %s %s", str_or(channel, ""),
		                             channel ? "::" : "", name, range_of(value),
		                             str_or(tree_text(value, "build"), "")),
		                     project->path, error))
			return false;
	}
	for_each (const char, name, tree_keys(of_pypi, "")) {
		const json_t *value = json_object_get(of_pypi, name);
		struct requirement *entry =
			entry_parse(str_fmt("%s%s", name, poetry_spec(range_of(value))));

		if (!entry)
			return fail(error, "%s: cannot read the versions of %.60s", project->path,
			            name);
		add_tidy_names(&entry->extras, tree_texts(value, "extras"));
		if (!add_from_source(project, entry, value, error))
			return false;
	}
	return true;
}

static bool add_feature(const struct pyproject *project, const json_t *feature, struct error *error)
{
	struct package_listing *listing = project->listing;

	for_each (const char, key, STRLIST("channels", "workspace.channels", "project.channels"))
		for_each (json_t, channel, tree_items(feature, key))
			strlist_add_new(&listing->channels, str_or(json_string_value(channel),
			                                           tree_text(channel, "channel")));
	listing->conda_cuda =
		str_or(tree_text(feature, "system-requirements.cuda"), listing->conda_cuda);
	for_each (json_t, platform, tree_items(feature, "workspace.platforms"))
		listing->conda_cuda =
			str_or(tree_text(platform, "cuda"),
		               str_or(tree_text(platform, "cuda.driver"), listing->conda_cuda));
	listing->indexes.main =
		str_or(listing->indexes.main, tree_text(feature, "pypi-options.index-url"));
	strlist_add_all_new(&listing->indexes.extra,
	                    tree_texts(feature, "pypi-options.extra-index-urls"));
	for_each (json_t, links, tree_items(feature, "pypi-options.find-links"))
		strlist_add_new(&listing->indexes.links, tree_text(links, "url"));
	for_each (const char, target, STRLIST(listing_conda_platform(listing), "linux", "unix"))
		if (!add_pixi_tables(project, json_object_get(tree_at(feature, "target"), target),
		                     error))
			return false;
	return add_pixi_tables(project, feature, error);
}

/* In a pyproject.toml, the extras and the groups are features too. */
bool read_pixi(struct package_listing *listing, const char *path, struct error *error)
{
	struct pyproject project = { listing, path, .tree = manifest_tree(listing, path, error) };
	bool is_own_file = str_eq(path_name(path), "pixi.toml");
	const json_t *pixi = tree_at(project.tree, is_own_file ? "" : "tool.pixi");
	const json_t *environment =
		member_named(tree_at(pixi, "environments"),
	                     str_or(strlist_first(listing->markers.groups), "default"));
	struct strlist features = { 0 };

	if (!project.tree)
		return false;
	if (listing->markers.groups.count > 1)
		return fail(error, "--group takes one environment of %s", path);
	listing->conda_cuda = "";
	listing->indexes.rules = RULES_OF_UV;
	add_tidy_names(&listing->known_groups, STRLIST("default"));
	add_tidy_names(&listing->known_groups, tree_keys(pixi, "environments"));
	add_tidy_names(&features,
	               tree_texts(environment, json_is_array(environment) ? "" : "features"));
	for_each (const char, feature, features)
		if (!add_feature(&project, member_named(tree_at(pixi, "feature"), feature), error))
			return false;
	if (json_is_true(tree_at(environment, "no-default-feature")))
		return add_feature(
			&project,
			tree_keep(json_pack("{sO*}", "workspace", tree_at(pixi, "workspace"))),
			error);
	return add_feature(&project, pixi, error) &&
	       (is_own_file || add_pyproject(&project, features, features, error));
}
