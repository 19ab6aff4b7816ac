#include "remedy/installer.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/installs/layout.h"

#define CONDA_PROGRAMS "conda", "mamba", "micromamba"
#define CONDA_VARIABLES "CONDA_EXE", "MAMBA_EXE"

/* conda and micromamba are often shell functions, so only a variable shows that they exist. */
static const char *installed_conda(struct machine *machine)
{
	for_each (const char, variable, STRLIST(CONDA_VARIABLES))
		if (env_get(machine, variable) &&
		    strlist_has(STRLIST(CONDA_PROGRAMS), path_name(env_get(machine, variable))))
			return path_name(env_get(machine, variable));
	for_each (const char, name, STRLIST(CONDA_PROGRAMS))
		if (fs_which(machine, name))
			return name;
	return NULL;
}

const char *installer_program(struct machine *machine, const struct installer *installer)
{
	if (installer->kind == INSTALLER_PIP)
		return fs_which(machine, installer->python);
	for_each (const char, variable, STRLIST(CONDA_VARIABLES))
		if (env_get(machine, variable) &&
		    str_eq(path_name(env_get(machine, variable)), installer->name) &&
		    fs_is_program(machine, env_get(machine, variable)))
			return env_get(machine, variable);
	return fs_which(machine, installer->name);
}

bool conda_is_available(struct machine *machine)
{
	return installed_conda(machine);
}

bool is_installed_by_conda(struct machine *machine, const struct package *package)
{
	return str_eq(package_installer(machine, package), "conda");
}

/* The program of the latest command in the environment's history, or NULL. */
static const char *conda_that_made(struct machine *machine, const char *prefix)
{
	const char *history = fs_read_list(machine, path_join(prefix, "conda-meta/history"));
	const char *maker = NULL;

	while ((history = str_after(history, "# cmd: "))) {
		const char *name = path_name(str_until(history, " \n"));

		if (strlist_has(STRLIST(CONDA_PROGRAMS), name))
			maker = name;
	}
	return maker;
}

const struct installer *installer_of_conda_prefix(struct machine *machine, const char *prefix)
{
	const char *name =
		str_or(conda_that_made(machine, prefix), str_or(installed_conda(machine), "conda"));
	const struct project *project = project_of(machine, prefix);

	/* The other tools look after the wheels alone. */
	return MAKE(struct installer, INSTALLER_CONDA, name, prefix,
	            .project = project && project->tool == PROJECT_PIXI ? project : NULL);
}

/* A Python in the home folder, such as pyenv's, belongs to the user and not to the system. */
static bool is_of_system(struct machine *machine, const char *prefix)
{
	if (fs_exists(machine, path_join(prefix, "pyvenv.cfg")) ||
	    fs_exists(machine, path_join(prefix, "conda-meta")))
		return false;
	return !path_within(prefix, fs_real(machine, env_get(machine, "HOME"))) ||
	       str_eq(env_get(machine, "HOME"), "/") ||
	       fs_glob(machine, prefix, "lib/python*/EXTERNALLY-MANAGED").count;
}

const struct installer *installer_of_wheels(struct machine *machine, const struct python *python)
{
	bool has_pip = package_named(python->packages, "pip");
	const char *as_named = python->executable ? path_dir(path_dir(python->executable)) : NULL;

	return MAKE(struct installer, has_pip ? INSTALLER_PIP : INSTALLER_UV,
	            has_pip ? "pip" : "uv", python->prefix,
	            str_or(python->executable, path_join(python->prefix, "bin/python")),
	            .project = project_of(machine, fs_same(machine, as_named, python->prefix)
	                                                   ? as_named
	                                                   : python->prefix),
	            .is_of_system = is_of_system(machine, python->prefix));
}

const struct installer *installer_of_any_python(void)
{
	return MAKE(struct installer, INSTALLER_PIP, "pip", .python = "python3");
}

const struct installer *installer_of_python(struct machine *machine, const struct python *python,
                                            const struct package *package)
{
	if (fs_exists(machine, path_join(python->prefix, "conda-meta")) &&
	    (!package || is_installed_by_conda(machine, package)))
		return installer_of_conda_prefix(machine, python->prefix);
	return installer_of_wheels(machine, python);
}

static const struct installer *installer_of_site(const struct inventory *inventory,
                                                 const char *site)
{
	const struct python *python = inventory->python;

	if (!python || !strlist_has(python->site_dirs, site))
		python = str_ends(site, "-packages") ? python_read(inventory, site, NULL) : NULL;
	return python ? installer_of_wheels(inventory->machine, python) : NULL;
}

const struct installer *installer_of_owner(const struct inventory *inventory,
                                           const struct owner *owner)
{
	if (owner->system == PACKAGES_OF_DEBIAN)
		return installer_of_system();
	if (owner->system == PACKAGES_OF_CONDA)
		return installer_of_conda_prefix(inventory->machine, owner->place);
	return owner->place ? installer_of_site(inventory, owner->place) : NULL;
}

const struct installer *installer_of_install(const struct inventory *inventory,
                                             const struct install *install)
{
	const char *below_site = str_after(install->root, "-packages/");

	if (below_site)
		return installer_of_site(
			inventory,
			str_ndup(install->root, (size_t)(below_site - install->root) - 1));
	return install->layout->is_conda
	               ? installer_of_conda_prefix(inventory->machine, install->root)
	               : NULL;
}

/* Creating over a folder that exists would replace it. */
static const char *unused_path(struct machine *machine, const char *parent, const char *name)
{
	const char *first = path_join(str_or(env_home_path(machine, parent), "/opt"), name);
	const char *path = first;

	for (int number = 2; fs_exists(machine, path); number++)
		path = str_fmt("%s-%d", first, number);
	return path;
}

const struct installer *installer_for_new_conda(struct machine *machine, const char *name)
{
	return MAKE(struct installer, INSTALLER_CONDA, str_or(installed_conda(machine), "conda"),
	            unused_path(machine, ".conda/envs", name), .is_new = true);
}

const struct installer *installer_for_new_folder(struct machine *machine, const char *name)
{
	return MAKE(struct installer, INSTALLER_PIP, "pip",
	            unused_path(machine, ".local/share/nvidia-wheels", name), "python3",
	            .is_new = true);
}

const struct installer *installer_of_system(void)
{
	return MAKE(struct installer, .kind = INSTALLER_APT, .name = "apt");
}
