/* The part of python.h that finds which Python the user would start. */
#include "scan/python/python.h"

#include "base/path.h"
#include "scan/installs/scan.h"
#include "scan/installs/sources.h"

static bool is_shim(struct machine *machine, const char *path)
{
	return str_matches(path, "*/shims/python*") &&
	       fs_is_dir(machine, path_join(path_dir(path), "../versions"));
}

static struct strlist versions_in(struct machine *machine, const char *file)
{
	struct strlist versions = { 0 };

	for_each (const char, line, user_file_lines(machine, file))
		if (str_trim(line)[0] != '#')
			strlist_add(&versions, strlist_first(strlist_split(line, " \t")));
	return versions;
}

static struct strlist chosen_versions(struct machine *machine, const char *root)
{
	struct strlist versions = strlist_split(env_get(machine, "PYENV_VERSION"), ":");

	for (const char *dir = machine->cwd; !versions.count && dir;
	     dir = str_eq(dir, "/") ? NULL : path_dir(dir))
		versions = versions_in(machine, path_join(dir, ".python-version"));
	if (!versions.count)
		versions = versions_in(machine, path_join(root, "version"));
	return versions.count ? versions : STRLIST("system");
}

/* To pyenv, 3.11 is the latest 3.11.x. */
static const char *version_dir(struct machine *machine, const char *root, const char *version)
{
	const char *dir = path_join(root, "versions");
	const char *latest = NULL;

	for_each (const char, name, fs_list(machine, dir, "")->names) {
		if (str_eq(name, version))
			return path_join(dir, name);
		if (str_starts(name, str_fmt("%s.", version)) &&
		    version_compare(version_parse(name), version_parse(latest)) > 0)
			latest = name;
	}
	return latest ? path_join(dir, latest) : NULL;
}

static const char *program_past_shims(struct machine *machine, const char *name)
{
	for_each (const char, dir, env_dirs(machine, "PATH"))
		if (fs_is_program(machine, path_join(dir, name)) &&
		    !is_shim(machine, path_join(dir, name)))
			return path_join(dir, name);
	return NULL;
}

const char *python_behind_shim(struct machine *machine, const char *path)
{
	if (!is_shim(machine, path))
		return path;

	const char *root = path_dir(path_dir(path));
	const char *name = path_name(path);

	for_each (const char, version, chosen_versions(machine, root)) {
		const char *dir = version_dir(machine, root, version);
		const char *program =
			dir ? fs_which(machine, path_join(path_join(dir, "bin"), name)) : NULL;

		if (str_eq(version, "system"))
			program = program_past_shims(machine, name);
		if (program)
			return program;
	}
	return NULL;
}

/* An image may have only python3 in its own folder, and the system's python further on. */
static const char *first_on_path(struct machine *machine)
{
	for_each (const char, dir, env_dirs(machine, "PATH"))
		for_each (const char, name, STRLIST("python", "python3"))
			if (fs_is_program(machine, path_join(dir, name)))
				return path_join(dir, name);
	return NULL;
}

const char *python_holding_cudacfg(struct machine *machine)
{
	const char *prefix = fs_own_prefix(machine);

	for_each (const char, mark, STRLIST("pyvenv.cfg", "conda-meta"))
		if (prefix && fs_exists(machine, path_join(prefix, mark)))
			return prefix;
	return NULL;
}

struct strlist python_candidates(struct machine *machine)
{
	struct strlist candidates = STRLIST(first_on_path(machine));

	for_each (const char, dir, STRLIST(".venv", ".pixi/envs/default"))
		if (fs_is_dir(machine, dir))
			list_add(&candidates, fs_absolute(machine, dir));
	return candidates;
}

const struct python *python_on_path(const struct inventory *inventory)
{
	const char *path = strlist_first(python_candidates(inventory->machine));

	return path ? python_read(inventory, path, NULL) : NULL;
}
