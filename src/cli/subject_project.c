/* Finding the project that the user is in, and the environment that has been made for it. */
#include "cli/subject.h"

#include "base/bounds.h"
#include "base/path.h"
#include "packages/files/manifest.h"
#include "remedy/undo.h"

/* A pyproject.toml may hold only the settings of a formatter, in a project that is not Python's. */
static bool holds_project(struct machine *machine, const char *dir)
{
	struct strlist files = manifest_files_in(machine, dir);

	for_each (const char, path, files) {
		const char *text =
			str_matches(path, "*/pyproject.toml|*/setup.cfg")
				? str_or(fs_read_user_text(machine, path, MAX_LIST, NULL), "")
				: NULL;

		if (!text || str_matches(text, "*dependencies*|*install_requires*|*uv.workspace*"))
			return true;
	}
	return false;
}

/* A stray file in the home folder, or in a folder that is open to all, makes no project of the
 * folders below. */
const char *project_around(struct machine *machine)
{
	for (const char *dir = machine->cwd; dir && !str_eq(dir, "/"); dir = path_dir(dir)) {
		if (dir != machine->cwd && (fs_same(machine, dir, env_get(machine, "HOME")) ||
		                            fs_anyone_may_write(machine, dir)))
			break;
		if (holds_project(machine, dir))
			return dir;
		if (fs_exists(machine, path_join(dir, ".git")))
			break;
	}
	return NULL;
}

static const char *poetry_environments(struct machine *machine)
{
	const char *usual = env_path_below(machine, "XDG_CACHE_HOME", ".cache", "pypoetry");
	const char *own = str_or(env_get(machine, "POETRY_CACHE_DIR"), usual);

	return str_or(env_get(machine, "POETRY_VIRTUALENVS_PATH"),
	              own ? path_join(own, "virtualenvs") : NULL);
}

/* Poetry installs a project as a .pth file with its folder, unless it is no package. */
static bool is_for_other_clone(struct machine *machine, const char *environment, const char *name,
                               const char *dir)
{
	for_each (const char, file,
	          fs_glob(machine, environment, str_fmt("lib/python*/site-packages/%s.pth", name)))
		return !path_within(strlist_first(fs_read_lines(machine, file)),
		                    fs_real(machine, dir));
	return false;
}

/* Poetry calls an environment NAME-HASH-pyX.Y, where HASH stands for the project's folder. */
static const char *poetry_environment(struct machine *machine, const char *dir)
{
	const char *parent = fs_exists(machine, path_join(dir, "poetry.lock"))
	                             ? poetry_environments(machine)
	                             : NULL;
	const char *text = parent ? fs_read_user_text(machine, path_join(dir, "pyproject.toml"),
	                                              MAX_LIST, NULL)
	                          : NULL;
	const json_t *tree = text ? tree_from_toml(text, dir, NULL) : NULL;
	const char *name = package_name_tidy(
		str_or(tree_text(tree, "project.name"),
	               str_or(tree_text(tree, "tool.poetry.name"), "non-package-mode")));
	struct strlist hashes = { 0 };
	const char *found = NULL;

	for_each (const char, path,
	          tree ? fs_glob(machine, parent,
	                         str_fmt("%.42s-????????"
	                                 "-py3*",
	                                 str_replace(name, "_", "-")))
	               : hashes) {
		if (is_for_other_clone(machine, path, name, dir))
			continue;
		strlist_add_new(&hashes, str_ndup(path, (size_t)(strrchr(path, '-') - path)));
		found = path;
	}
	return hashes.count == 1 ? found : NULL;
}

/* One that was only just made says nothing about the project. A fix may have emptied one. */
static bool has_packages(struct machine *machine, const char *environment)
{
	for_each (const char, record,
	          fs_glob(machine, environment, "lib/python*/site-packages/*.dist-info"))
		if (!str_matches(path_name(record), "pip-*|setuptools-*|wheel-*"))
			return true;
	return fs_exists(machine, path_join(environment, "conda-meta")) ||
	       fs_exists(machine, undo_of_environment(environment)->dir);
}

const char *project_environment(struct machine *machine, const char *dir)
{
	for_each (const char, name,
	          STRLIST(env_get(machine, "UV_PROJECT_ENVIRONMENT"), ".venv", "venv",
	                  ".pixi/envs/default")) {
		const char *path = path_join(dir, name);

		if (has_packages(machine, path))
			return path;
	}

	const char *of_poetry = poetry_environment(machine, dir);

	return of_poetry && has_packages(machine, of_poetry) ? of_poetry : NULL;
}
