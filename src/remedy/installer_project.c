/* The part of installer.h that recognises the environments of uv, poetry and pixi projects. */
#include "remedy/installer.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/splice.h"
#include "base/tree.h"
#include "packages/requirement.h"

static struct project *new_project(struct machine *machine, enum project_tool tool, const char *dir)
{
	static const char *const names[] = {
		[PROJECT_UV] = "uv", [PROJECT_POETRY] = "poetry", [PROJECT_PIXI] = "pixi"
	};
	const char *own = dir && tool == PROJECT_PIXI ? path_join(dir, "pixi.toml") : NULL;
	const char *manifest = fs_exists(machine, own) ? own
	                       : dir                   ? path_join(dir, "pyproject.toml")
	                                               : NULL;

	return MAKE(struct project, tool, names[tool], str_or(manifest, "pyproject.toml"),
	            .text = str_or(fs_read_user_text(machine, manifest, MAX_TEXT_FILE, NULL), ""));
}

/* The working folder, or the nearest above it, that has the file; or NULL. */
static const char *nearest_with(struct machine *machine, const char *name)
{
	for (const char *dir = machine->cwd; dir; dir = str_eq(dir, "/") ? NULL : path_dir(dir))
		if (fs_exists(machine, path_join(dir, name)))
			return dir;
	return NULL;
}

/* Poetry names an environment after its project, but does not record its folder. May be NULL. */
static const char *poetry_folder(struct machine *machine, const char *prefix)
{
	const char *dir = nearest_with(machine, "poetry.lock");
	const char *name = path_name(prefix);

	return dir && str_has(new_project(machine, PROJECT_POETRY, dir)->text,
	                      str_fmt("\"%.*s", (int)strcspn(name, "-"), name))
	               ? dir
	               : NULL;
}

const struct project *project_of(struct machine *machine, const char *prefix)
{
	const char *parent = path_dir(prefix);
	const char *of_pixi = path_without_tail(parent, ".pixi/envs");
	const char *of_uv = env_get(machine, "UV_PROJECT_ENVIRONMENT")
	                            ? nearest_with(machine, "uv.lock")
	                            : NULL;
	bool is_in_project = str_eq(path_name(prefix), ".venv") &&
	                     fs_exists(machine, path_join(parent, "pyproject.toml"));

	if (of_pixi && (fs_exists(machine, path_join(of_pixi, "pixi.toml")) ||
	                fs_exists(machine, path_join(of_pixi, "pyproject.toml")))) {
		struct project *project = new_project(machine, PROJECT_PIXI, of_pixi);

		project->part = str_eq(path_name(prefix), "default") ? NULL : path_name(prefix);
		return project;
	}
	if (of_uv &&
	    fs_same(machine, prefix, path_join(of_uv, env_get(machine, "UV_PROJECT_ENVIRONMENT"))))
		return new_project(machine, PROJECT_UV, of_uv);
	if (is_in_project && fs_exists(machine, path_join(parent, "uv.lock")))
		return new_project(machine, PROJECT_UV, parent);
	if (is_in_project && fs_exists(machine, path_join(parent, "poetry.lock")))
		return new_project(machine, PROJECT_POETRY, parent);
	if (str_ends(parent, "/pypoetry/virtualenvs"))
		return new_project(machine, PROJECT_POETRY, poetry_folder(machine, prefix));
	return NULL;
}

/* Where each tool keeps dependencies. A star stands for the name that the option takes. */
static const struct {
	const char *path;
	const char *options[3]; /* by the tool; NULL for the main ones */
} lists[] = {
	{ "project.dependencies", { NULL } },
	{ "tool.poetry.dependencies", { NULL } },
	{ "dependencies", { NULL } },
	{ "pypi-dependencies", { NULL } },
	{ "project.optional-dependencies.*", { "--optional", "--optional", "--feature" } },
	{ "dependency-groups.*", { "--group", "--group", "--feature" } },
	{ "tool.uv.dev-dependencies", { "--dev" } },
	{ "tool.poetry.dev-dependencies", { NULL, "--group=dev" } },
	{ "tool.poetry.group.*.dependencies", { NULL, "--group" } },
	{ "feature.*.dependencies", { NULL, NULL, "--feature" } },
	{ "feature.*.pypi-dependencies", { NULL, NULL, "--feature" } },
};

static bool names_package(const struct toml_value *list, const char *name)
{
	for_each (struct toml_value, member, list->members)
		if (str_eq(package_name_tidy(
				   str_or(member->key, package_name_at(str_or(member->text, "")))),
		           name))
			return true;
	return false;
}

struct strlist project_lists_with(const struct project *project, const char *package)
{
	struct toml_value_list values = tree_from_toml(project->text, "", NULL)
	                                        ? toml_values(project->text)
	                                        : (struct toml_value_list){ 0 };
	struct strlist found = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		const char *option = lists[i].options[project->tool];
		const char *star = strchr(lists[i].path, '*');

		for_each (struct toml_value, value, values) {
			const char *path = str_or(str_skip(value->path, "tool.pixi."), value->path);

			if (value->key && str_matches(path, lists[i].path) &&
			    names_package(value, package_name_tidy(package_name_at(package))))
				strlist_add_new(
					&found,
					option && star
						? str_fmt("%s=%s", option,
				                          str_until(path + (star - lists[i].path),
				                                    "."))
						: str_or(option, ""));
		}
	}
	return found;
}
