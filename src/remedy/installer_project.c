/* The part of installer.h that recognises the environments that a project's tool owns. */
#include "remedy/installer.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/splice.h"
#include "base/tree.h"
#include "packages/requirement.h"

static const struct {
	const char *name, *manifest, *lock;
	const char *signature; /* in the INSTALLER file of a wheel, if the tool has its own */
} tools[] = {
	[PROJECT_UV] = { "uv", "pyproject.toml", "uv.lock", NULL },
	[PROJECT_POETRY] = { "poetry", "pyproject.toml", "poetry.lock", "[Pp]oetry*" },
	[PROJECT_PIXI] = { "pixi", "pixi.toml", NULL, NULL },
	[PROJECT_PDM] = { "pdm", "pyproject.toml", "pdm.lock", "pdm" },
	[PROJECT_PIPENV] = { "pipenv", "Pipfile", "Pipfile.lock", NULL },
};

struct environment {
	struct machine *machine;
	const char *prefix;  /* real */
	struct strlist dirs; /* in which its project may be, the likeliest first */
	const char *prompt;  /* the tools set it to the project's name; or NULL */
};

/* `dir` may be NULL. */
static struct project *new_project(struct machine *machine, enum project_tool tool, const char *dir)
{
	const char *own = dir ? path_join(dir, tools[tool].manifest) : NULL;
	const char *manifest =
		dir && !fs_exists(machine, own) ? path_join(dir, "pyproject.toml") : own;

	return MAKE(struct project, tool, tools[tool].name, str_or(manifest, tools[tool].manifest),
	            .text = str_or(fs_read_user_text(machine, manifest, MAX_TEXT_FILE, NULL), ""));
}

static const char *first_line(struct machine *machine, const char *dir, const char *name)
{
	return strlist_first(fs_read_lines(machine, path_join(dir, name)));
}

static json_t *json_in(struct machine *machine, const char *dir, const char *name)
{
	const char *text = fs_read_text(machine, path_join(dir, name), MAX_TEXT_FILE);

	return text ? tree_from_json(text) : NULL;
}

/* A member of a workspace has its lock further up. */
static void add_with_parents(struct strlist *dirs, const char *dir)
{
	for (; str_starts(dir, "/"); dir = str_eq(dir, "/") ? NULL : path_dir(dir))
		strlist_add_new(dirs, dir);
}

static struct package_list wheels_in(struct machine *machine, const char *prefix)
{
	const char *site = strlist_first(fs_glob(machine, prefix, "lib/python*/site-packages"));

	return site ? packages_in(machine, site) : (struct package_list){ 0 };
}

/* A tool installs the project itself as editable, and so records its folder. */
static struct strlist likely_folders(struct machine *machine, const char *named, const char *real)
{
	const char *active = python_active_prefix(machine);
	struct strlist dirs =
		STRLIST(path_dir(real), path_dir(named), active ? path_dir(active) : NULL);

	for_each (struct package, package, wheels_in(machine, real))
		add_with_parents(&dirs, str_skip(tree_text(json_in(machine, package->record,
		                                                   "direct_url.json"),
		                                           "url"),
		                                 "file://"));
	add_with_parents(&dirs, machine->cwd);
	return dirs;
}

static bool is_named_after(const struct environment *environment, enum project_tool tool,
                           const char *dir)
{
	const json_t *tree =
		tree_from_toml(new_project(environment->machine, tool, dir)->text, "", NULL);
	const char *name = package_name_tidy(
		str_or(tree_text(tree, "project.name"),
	               str_or(tree_text(tree, "tool.poetry.name"), "non-package-mode")));

	if (tool == PROJECT_UV)
		return environment->prompt && str_eq(package_name_tidy(environment->prompt), name);
	return str_starts(package_name_tidy(path_name(environment->prefix)),
	                  str_fmt("%.42s_", name));
}

/* Poetry calls an environment NAME-HASH-pyX.Y, wherever its settings put it. */
static bool has_poetrys_name(const char *prefix)
{
	return str_matches(path_name(prefix), "*-????????"
	                                      "-py[23].*");
}

/* Whether the tool, run in that folder, would use the environment. */
static bool uses(const struct environment *environment, enum project_tool tool, const char *dir)
{
	struct machine *machine = environment->machine;
	const char *prefix = environment->prefix;
	const char *of_uv = tool == PROJECT_UV ? env_get(machine, "UV_PROJECT_ENVIRONMENT") : NULL;
	const char *of_pdm = tool == PROJECT_PDM ? first_line(machine, dir, ".pdm-python") : NULL;

	if (of_pdm)
		return fs_same(machine, prefix, path_join(dir, path_dir(path_dir(of_pdm))));
	if (!tools[tool].lock || !fs_exists(machine, path_join(dir, tools[tool].lock)) ||
	    !fs_exists(machine, path_join(dir, tools[tool].manifest)))
		return false;
	if (fs_same(machine, prefix, path_join(dir, ".venv")) ||
	    (of_uv && fs_same(machine, prefix, path_join(dir, of_uv))))
		return true;
	return (tool == PROJECT_UV || (tool == PROJECT_POETRY && has_poetrys_name(prefix))) &&
	       is_named_after(environment, tool, dir);
}

static const char *folder_of(const struct environment *environment, enum project_tool tool)
{
	for_each (const char, dir, environment->dirs)
		if (uses(environment, tool, dir))
			return dir;
	return NULL;
}

/* The tool that has left its mark in the environment, or PROJECT_TOOLS for none. */
static enum project_tool signing_tool(struct machine *machine, const char *prefix)
{
	for_each (struct package, package, wheels_in(machine, prefix)) {
		const char *installer = package_installer(machine, package);

		for (enum project_tool tool = 0; tool < PROJECT_TOOLS; tool++)
			if (tools[tool].signature && str_matches(installer, tools[tool].signature))
				return tool;
	}
	return has_poetrys_name(prefix) ? PROJECT_POETRY : PROJECT_TOOLS;
}

/* pixi records its manifest, which finds a detached environment's too. */
static const struct project *project_of_pixi(struct machine *machine, const char *prefix)
{
	const char *recorded =
		tree_text(json_in(machine, prefix, "conda-meta/pixi"), "manifest_path");
	const char *above = path_without_tail(path_dir(prefix), ".pixi/envs");

	for_each (const char, dir, STRLIST(above, recorded ? path_dir(recorded) : NULL)) {
		struct project *project = new_project(machine, PROJECT_PIXI, dir);

		project->part = str_eq(path_name(prefix), "default") ? NULL : path_name(prefix);
		if (fs_exists(machine, project->manifest))
			return project;
	}
	return NULL;
}

/* `uv sync` sets it. So does `uv venv`, but only for ./.venv. */
static const char *prompt_from_uv(struct machine *machine, const char *prefix)
{
	const char *text = fs_read_text(machine, path_join(prefix, "pyvenv.cfg"), MAX_TEXT_FILE);
	const char *prompt = str_has(text, "\nuv = ") ? str_after(text, "\nprompt = ") : NULL;

	return prompt && !str_eq(path_name(prefix), ".venv") ? str_until(prompt, "\n") : NULL;
}

/* What the environment itself says comes first, since a project may have two tools' locks. */
static const struct project *find_project(struct machine *machine, const char *named,
                                          const char *real)
{
	const struct project *of_pixi = project_of_pixi(machine, real);
	const char *of_pipenv = first_line(machine, real, ".project");

	if (of_pixi)
		return of_pixi;
	if (of_pipenv && fs_exists(machine, path_join(of_pipenv, "Pipfile")))
		return new_project(machine, PROJECT_PIPENV, of_pipenv);

	struct environment environment = { machine, real, likely_folders(machine, named, real),
		                           prompt_from_uv(machine, real) };
	enum project_tool signer = signing_tool(machine, real);

	if (signer != PROJECT_TOOLS)
		return new_project(machine, signer, folder_of(&environment, signer));
	for (enum project_tool tool = 0; tool < PROJECT_TOOLS; tool++)
		if (folder_of(&environment, tool))
			return new_project(machine, tool, folder_of(&environment, tool));
	return NULL;
}

const struct project *project_of(struct machine *machine, const char *prefix)
{
	struct map *known = pool_memory("projects", sizeof(struct map));
	const char *key = str_fmt("%p %s", (void *)machine, prefix);
	const struct project **project = map_get(known, key);

	if (!project) {
		map_put(known, key, project = NEW(const struct project *));
		*project = find_project(machine, prefix, str_or(fs_real(machine, prefix), prefix));
	}
	return *project;
}

/* Where each tool keeps dependencies. A star stands for the name that the option takes. */
static const struct {
	const char *path;
	const char *options[PROJECT_TOOLS]; /* by the tool; NULL for the main ones */
} lists[] = {
	{ "project.dependencies", { NULL } },
	{ "tool.poetry.dependencies", { NULL } },
	{ "dependencies", { NULL } },
	{ "pypi-dependencies", { NULL } },
	{ "project.optional-dependencies.*",
	  { "--optional", "--optional", "--feature", "--group" } },
	{ "dependency-groups.*", { "--group", "--group", "--feature", "-dG" } },
	{ "tool.uv.dev-dependencies", { "--dev" } },
	{ "tool.poetry.dev-dependencies", { NULL, "--group=dev" } },
	{ "tool.poetry.group.*.dependencies", { NULL, "--group" } },
	{ "tool.pdm.dev-dependencies.*", { [PROJECT_PDM] = "-dG" } },
	{ "packages", { NULL } },
	{ "dev-packages", { [PROJECT_PIPENV] = "--dev" } },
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
						? str_fmt("%s%s%s", option,
				                          option[1] == '-' ? "=" : "",
				                          str_until(path + (star - lists[i].path),
				                                    "."))
						: str_or(option, ""));
		}
	}
	return found;
}
