/* The part of installer.h that recognises the environments of uv, poetry and pixi projects. */
#include "remedy/installer.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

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

/* A package is named by a key, by the start of a text in quotes, or by a table of poetry's. */
static bool line_names(const char *line, const char *name)
{
	char quote = '\0';

	line += strspn(line, " \t");
	for (const char *at = line; *at && (quote || *at != '#'); at++) {
		bool is_start = at == line || (quote && at[-1] == quote);
		const char *end =
			str_skip(str_or(str_skip(at, "dependencies_"), is_start ? at : ""), name);

		if (end && !isalnum((unsigned char)*end) && *end != '_')
			return true;
		if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
	}
	return false;
}

bool project_names(const struct project *project, const char *package)
{
	const char *name = package_name_tidy(package);

	for_each (const char, line, strlist_split(package_name_tidy(project->text), "\r\n"))
		if (line_names(line, name))
			return true;
	return false;
}
