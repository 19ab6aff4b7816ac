#include "scan/installs/sources.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "host/ldconfig.h"
#include "host/loader.h"
#include "scan/installs/conda_envs.h"
#include "scan/installs/install_variables.h"
#include "scan/installs/look.h"
#include "scan/modules/modules.h"
#include "scan/python/python.h"

static void follow(struct scan *scan, const char *source, enum reach reach)
{
	scan->source = source;
	scan->reach = reach;
}

static void scan_each(struct scan *scan, struct strlist paths,
                      void (*look)(struct scan *, const char *))
{
	for_each (const char, path, paths)
		look(scan, fs_absolute(scan->machine, path));
}

struct strlist home_dirs(struct machine *machine)
{
	struct strlist homes = STRLIST(env_home_path(machine, "."));

	if (machine->root)
		strlist_add_all(&homes, fs_glob(machine, "/home", "*"));
	return homes;
}

struct strlist user_file_lines(struct machine *machine, const char *path)
{
	return strlist_split(fs_read_user_text(machine, path, MAX_TEXT_FILE, NULL), "\r\n");
}

static void from_options(struct scan *scan)
{
	const struct python *python = scan->inventory->python;

	follow(scan, "option", REACH_FOUND);
	scan_each(scan, scan->request->named, scan_anything);
	follow(scan, "settings", REACH_FOUND);
	scan_each(scan, scan->request->roots, scan_anything);
	if (scan->request->python) {
		follow(scan, "--python", REACH_CONSUMER);
		scan_prefix(scan, python->prefix);
		scan_each(scan, python->site_dirs, scan_site_packages);
	}
}

static void scan_active_prefix(struct scan *scan, const char *variable)
{
	follow(scan, variable, REACH_ACTIVE);
	scan_each(scan, STRLIST(env_get(scan->machine, variable)), scan_prefix);
}

static void from_active_environments(struct scan *scan)
{
	scan_active_prefix(scan, "VIRTUAL_ENV");
	scan_active_prefix(scan, "CONDA_PREFIX");

	/* An overlay, as of `uv run --with`, keeps most of its packages in other environments. */
	const struct python *python = scan->request->python ? NULL : scan->inventory->python;

	follow(scan, "sys.path", REACH_FOUND);
	for (size_t i = 0; python && i < python->site_dirs.count; i++)
		if (!path_within(python->site_dirs.items[i], python->prefix) &&
		    str_ends(python->site_dirs.items[i], "-packages"))
			scan_site_packages(scan, python->site_dirs.items[i]);
}

static void scan_module(struct scan *scan, const char *file)
{
	scan_each(scan, module_paths_in(scan->machine, file), scan_anything);
}

static void from_modules(struct scan *scan)
{
	follow(scan, "_LMFILES_", REACH_MODULE);
	for_each (const char, file, env_dirs(scan->machine, "_LMFILES_"))
		if (module_is_relevant(scan->machine, file))
			scan_module(scan, file);
	follow(scan, "modulefile", REACH_FOUND);
	scan_each(scan, module_files_available(scan->machine), scan_module);
}

static struct strlist places_in_list(struct machine *machine, const char *value)
{
	struct strlist places = { 0 };

	for_each (const char, entry, strlist_split(value, value[0] == '-' ? " " : ":;,")) {
		const char *path = str_matches(entry, "-[IL]/*") ? entry + 2 : entry;

		if (path[0] == '/')
			strlist_add_all(&places, fs_glob(machine, "/", path));
	}
	return places;
}

static struct strlist places_in_variable(struct machine *machine, const struct variable *variable)
{
	const char *value = env_get(machine, variable->name);

	if (!value)
		return (struct strlist){ 0 };
	if (variable->form == NAMES_SEVERAL)
		return places_in_list(machine, value);
	if (variable->form == NAMES_SDK)
		return fs_glob(machine, value, "cuda/[0-9]*");
	if (variable->form == NAMES_COMPILER)
		return STRLIST(fs_which(machine, value));
	/* A list here is a mistake, but the installs in it are real. */
	return fs_exists(machine, value) ? STRLIST(value) : strlist_split(value, ":");
}

static void from_variables(struct scan *scan)
{
	for (const struct variable *variable = install_variables; variable->name; variable++) {
		follow(scan, variable->name, variable->reach);
		scan_each(scan, places_in_variable(scan->machine, variable), scan_anything);
	}
}

static void scan_program_dir(struct scan *scan, const char *dir)
{
	scan_nvcc(scan, path_join(dir, "nvcc"));
}

static void scan_preload(struct scan *scan, const char *path)
{
	if (is_cuda_library(path) && fs_exists(scan->machine, path))
		scan_library_dir(scan, path_dir(path));
}

static void scan_include_dir(struct scan *scan, const char *dir)
{
	scan_prefix(scan, path_dir(dir));
}

static void scan_pkg_config_dir(struct scan *scan, const char *dir)
{
	scan_library_dir(scan, path_dir(dir));
}

static const struct search_path {
	const char *variable;
	void (*look)(struct scan *scan, const char *entry);
	enum reach reach;
} search_paths[] = {
	{ "PATH", scan_program_dir, REACH_ON_PATH },
	{ "LD_LIBRARY_PATH", scan_library_dir, REACH_ON_PATH },
	{ "LIBRARY_PATH", scan_library_dir, REACH_ON_PATH },
	{ "CRAY_LD_LIBRARY_PATH", scan_library_dir, REACH_ON_PATH },
	{ "LD_PRELOAD", scan_preload, REACH_ON_PATH },
	{ "CPATH", scan_include_dir, REACH_ON_PATH },
	{ "C_INCLUDE_PATH", scan_include_dir, REACH_ON_PATH },
	{ "CPLUS_INCLUDE_PATH", scan_include_dir, REACH_ON_PATH },
	{ "PYTHONPATH", scan_site_packages, REACH_FOUND },
	{ "PKG_CONFIG_PATH", scan_pkg_config_dir, REACH_FOUND },
};

struct strlist search_path_variables(void)
{
	struct strlist variables = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(search_paths); i++)
		list_add(&variables, search_paths[i].variable);
	return variables;
}

/* An empty entry, as `export X=$X:/dir` leaves one, means whatever folder the user is in. */
static void from_search_paths(struct scan *scan)
{
	for (size_t i = 0; i < ARRAY_SIZE(search_paths); i++) {
		const struct search_path *path = &search_paths[i];

		for_each (const char, entry, env_entries(scan->machine, path->variable)) {
			follow(scan, path->variable,
			       !*entry || str_matches(entry, ".|./") ? REACH_WORKING_FOLDER
			                                             : path->reach);
			path->look(scan, path_tidy(path_join(scan->machine->cwd, entry)));
		}
	}
}

static void from_loader(struct scan *scan)
{
	follow(scan, "ld.so.cache", REACH_ON_PATH);
	scan_each(scan, loader_cached_dirs(scan->inventory->loader, "libcu"), scan_library_dir);
	follow(scan, "ld.so.conf", REACH_FOUND);
	for_each (struct configured_dir, listed, ldconfig_dirs(scan->machine))
		scan_library_dir(scan, path_tidy(listed->dir));
}

static const struct usual_place {
	const char *source;
	const char *patterns; /* separated by spaces; ~ is each home folder */
} usual_places[] = {
	{ "usual place",
	  "/usr/local/cud* /opt/cud* /opt/nvidia/cud* /usr/cuda* /usr/lib/cuda /usr/share/cuda "
	  "/usr/lib/nvidia-cuda-toolkit /usr /usr/local ~/cud[an]*" },
	{ "HPC SDK", "/opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*" },
	{ "Spack",
	  "/opt/spack/opt/spack/*/cud* /opt/spack/opt/spack/*/*/cud* ~/spack/opt/spack/*/cud* "
	  "~/spack/opt/spack/*/*/cud* $SPACK_ROOT/opt/spack/*/cud* "
	  "$SPACK_ROOT/opt/spack/*/*/cud*" },
	{ "EasyBuild", "~/.local/easybuild/software/[Cc][Uu]D[AN]*/* "
	               "$EASYBUILD_PREFIX/software/[Cc][Uu]D[AN]*/* "
	               "$EASYBUILD_INSTALLPATH/software/[Cc][Uu]D[AN]*/*" },
	{ "venv", "/opt/venv ~/.venv ~/.virtualenvs/* $WORKON_HOME/*" },
	{ "pyenv", "~/.pyenv/versions/* $PYENV_ROOT/versions/*" },
	{ "user site", "~/.local $PYTHONUSERBASE/." },
};

static struct strlist expand_place(struct machine *machine, const char *pattern)
{
	const char *rest = strchr(pattern, '/') + 1;
	struct strlist tops = STRLIST("/");
	struct strlist paths = { 0 };

	if (pattern[0] == '~')
		tops = home_dirs(machine);
	if (pattern[0] == '$')
		tops = STRLIST(env_get(machine, str_until(pattern + 1, "/")));
	for_each (const char, top, tops)
		strlist_add_all(&paths, fs_glob(machine, top, rest));
	return paths;
}

static void scan_usual_place(struct scan *scan, const char *path)
{
	(str_starts(path_name(path), "cud") ? scan_anything : scan_prefix)(scan, path);
}

static void from_usual_places(struct scan *scan)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_places); i++) {
		follow(scan, usual_places[i].source, REACH_FOUND);
		for_each (const char, pattern, strlist_split(usual_places[i].patterns, " "))
			scan_each(scan, expand_place(scan->machine, pattern), scan_usual_place);
	}
	follow(scan, "usual place", REACH_FOUND);
	scan_each(scan, scan->inventory->platform->library_dirs, scan_library_dir);
	scan_nvcc(scan, "/usr/lib/nvidia-cuda-toolkit/bin/nvcc");
}

static void from_working_folder(struct scan *scan)
{
	follow(scan, "venv", REACH_WORKING_FOLDER);
	scan_each(scan, STRLIST(".venv", "venv"), scan_prefix);
	follow(scan, "conda envs", REACH_WORKING_FOLDER);
	scan_each(scan, fs_glob(scan->machine, scan->machine->cwd, ".pixi/envs/*"), scan_prefix);
}

static void from_conda(struct scan *scan)
{
	follow(scan, "environments.txt", REACH_FOUND);
	scan_each(scan, conda_listed_environments(scan->machine), scan_prefix);
	follow(scan, "conda envs", REACH_FOUND);
	scan_each(scan, conda_folder_environments(scan->machine), scan_prefix);
}

/* A recipe must not come to depend on what the build host happens to have. */
static void from_conda_build(struct scan *scan)
{
	scan_active_prefix(scan, "PREFIX");
	scan_active_prefix(scan, "BUILD_PREFIX");
}

static const struct source {
	const char *description;
	void (*look)(struct scan *scan);
	bool in_conda_build;
} sources[] = {
	{ "the conda build's PREFIX and BUILD_PREFIX", from_conda_build, true },
	{ "the active conda environment or venv", from_active_environments, false },
	{ "CUDA_HOME, CUDA_PATH, CUDNN_ROOT and similar variables", from_variables, false },
	{ "PATH, LD_LIBRARY_PATH, LIBRARY_PATH and CPATH", from_search_paths, false },
	{ "ld.so.cache and ld.so.conf", from_loader, false },
	{ "/usr/local/cuda*, /opt/cuda*, /usr, the HPC SDK, Spack, EasyBuild, pyenv and ~/.local",
	  from_usual_places, false },
	{ "conda's environments.txt and envs folders", from_conda, false },
	{ "modulefiles on MODULEPATH", from_modules, false },
	{ "./.venv, ./venv and ./.pixi", from_working_folder, false },
};

/* Whether the file is a library that is released apart from the toolkit, such as NCCL. */
static bool is_released_apart(const char *name)
{
	const struct component *component = str_starts(name, "lib") ? component_of(name) : NULL;

	return component && component->header && !component->in_toolkit;
}

static void visit_entry(void *context, const char *dir, const char *name, bool is_link)
{
	struct scan *scan = context;

	if ((str_starts(name, "libcud") && str_matches(name, "libcudart[.-]*|libcudnn[.-]*")) ||
	    is_released_apart(name))
		scan_library_dir(scan, str_dup(dir));
	else if (str_eq(name, "nvcc"))
		scan_nvcc(scan, path_join(dir, name));
	else if (is_link && str_starts(name, "cud") && !strchr(name, '_'))
		scan_prefix(scan, path_join(dir, name));
}

static void visit_unreadable(void *context, const char *dir)
{
	scan_note_unusable(context, str_dup(dir), ELF_DENIED);
}

static bool from_trees(struct scan *scan, struct error *error)
{
	struct walker walker = { visit_entry, visit_unreadable, scan->request->progress, scan,
		                 STRLIST("/proc", "/sys", "/dev") };

	follow(scan, "--search", REACH_FOUND);
	for_each (const char, tree, scan->request->trees) {
		if (!fs_walk(scan->machine, tree, &walker, error))
			return false;
		list_add(&scan->inventory->sources, tree);
	}
	return true;
}

/* A conda build keeps nvcc apart from the libraries, and Nix keeps every component apart. */
static void find_split_roots(struct scan *scan)
{
	struct machine *machine = scan->machine;
	struct strlist prefixes = strlist_split(env_get(machine, "CUDAToolkit_ROOT"), ";");

	if (scan->inventory->in_conda_build)
		prefixes = STRLIST(env_get(machine, "PREFIX"), env_get(machine, "BUILD_PREFIX"));
	for_each (const char, prefix, prefixes)
		if (scan->inventory->in_conda_build || str_starts(prefix, "/nix/store/"))
			strlist_add_new(&scan->split_roots, fs_real(machine, prefix));
}

/* After the variables, only modules and options point at an install with more than a search path.
 */
static bool may_stop_after(const struct scan *scan, const struct source *source)
{
	const struct scan_request *request = scan->request;

	return request->may_stop_early && source->look == from_variables &&
	       scan->inventory->toolkits.count == 1 && scan->inventory->cudnns.count == 1 &&
	       !env_get(scan->machine, "_LMFILES_") && !request->python && !request->trees.count;
}

bool scan_sources(struct scan *scan, struct error *error)
{
	find_split_roots(scan);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (sources[i].in_conda_build != scan->inventory->in_conda_build)
			continue;
		sources[i].look(scan);
		list_add(&scan->inventory->sources, sources[i].description);
		if (may_stop_after(scan, &sources[i])) {
			scan->inventory->unfinished = COPY(scan->request);
			return true;
		}
	}
	from_options(scan);
	return from_trees(scan, error);
}
