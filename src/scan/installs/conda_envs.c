#include "scan/installs/conda_envs.h"

#include "base/path.h"
#include "scan/installs/sources.h"

#define HOME_BASES                                                                                 \
	"miniconda3 miniconda2 miniconda anaconda3 anaconda2 anaconda miniforge3 mambaforge "      \
	"micromamba .conda .mamba .local/share/mamba .pixi"
#define SYSTEM_BASES                                                                               \
	"/opt/conda /opt/miniconda3 /opt/anaconda3 /opt/miniforge3 /opt/mambaforge "               \
	"/usr/local/miniconda3 /usr/local/anaconda3"

struct strlist conda_listed_environments(struct machine *machine)
{
	struct strlist prefixes = { 0 };

	for_each (const char, home, home_dirs(machine))
		for_each (const char, line,
		          user_file_lines(machine, path_join(home, ".conda/environments.txt")))
			if (str_trim(line)[0] == '/')
				list_add(&prefixes, str_trim(line));
	return prefixes;
}

static struct strlist base_prefixes(struct machine *machine)
{
	const char *program = env_get(machine, "CONDA_EXE");
	const char *active = env_get(machine, "CONDA_PREFIX");
	struct strlist bases =
		STRLIST(env_get(machine, "MAMBA_ROOT_PREFIX"), env_get(machine, "CONDA_ROOT"),
	                program ? path_dir(path_dir(program)) : NULL, active,
	                active ? path_without_tail(path_dir(active), "envs") : NULL);

	/* The home folder has been listed already, so most names need no system call. */
	for_each (const char, home, home_dirs(machine))
		for_each (const char, name, strlist_split(HOME_BASES, " "))
			if (listing_may_have(fs_list(machine, home, ""), name))
				list_add(&bases, path_join(home, name));
	strlist_add_all(&bases, strlist_split(SYSTEM_BASES, " "));
	return bases;
}

struct strlist conda_folder_environments(struct machine *machine)
{
	struct strlist prefixes = { 0 };
	struct strlist bases = base_prefixes(machine);
	struct strlist folders = env_dirs(machine, "CONDA_ENVS_PATH");

	strlist_add_all(&folders, env_dirs(machine, "CONDA_ENVS_DIRS"));
	strlist_add_all(&folders, condarc_envs_dirs(machine, bases));
	for_each (const char, base, bases) {
		if (!str_eq(base, env_get(machine, "CONDA_PREFIX")) &&
		    fs_exists(machine, path_join(base, "conda-meta")))
			list_add(&prefixes, base);
		list_add(&folders, path_join(base, "envs"));
	}
	for_each (const char, folder, folders)
		strlist_add_all(&prefixes, fs_glob(machine, folder, "*"));
	return prefixes;
}
