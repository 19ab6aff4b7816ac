#include "scan/modules/modules.h"

#include "base/bounds.h"
#include "base/path.h"
#include "scan/modules/modulefile.h"

#define MODULE_NAMES "*cud*|*nvhpc*|*nvidia*|*hpc?sdk*"
#define VERSION_NAMES "[0-9]*|.[0-9]*|*.lua|default"

enum {
	MAX_DEPTH = 3 /* of the folders down to a relevant name, and of those below it */
};

/* Sites sort modules into folders such as compilers/, so any folder but a version is searched. */
static void add_files(struct machine *machine, const char *dir, bool is_relevant, int depth,
                      struct strlist *files)
{
	for_each (const char, name, fs_list(machine, dir, "")->names) {
		bool counts = is_relevant || str_matches(str_lower(name), MODULE_NAMES);
		bool is_version = str_matches(name, VERSION_NAMES);

		if (is_version ? !counts : name[0] == '.')
			continue;

		const char *path = path_join(dir, name);
		int next_depth = counts == is_relevant ? depth + 1 : 1;

		if (!fs_is_dir(machine, path))
			strlist_add(files, counts ? path : NULL);
		else if (next_depth <= MAX_DEPTH)
			add_files(machine, path, counts, next_depth, files);
	}
}

struct strlist module_files_available(struct machine *machine)
{
	struct strlist files = { 0 };
	struct strlist dirs = env_dirs(machine, "MODULEPATH");

	strlist_add_all_new(
		&dirs, STRLIST("/etc/modulefiles", "/usr/share/modulefiles", "/opt/modulefiles"));
	for_each (const char, dir, dirs)
		add_files(machine, dir, false, 1, &files);
	return files;
}

/* Its path below its folder on MODULEPATH, or else the last two parts of its path. */
static const char *module_name(struct machine *machine, const char *file)
{
	const char *dir = NULL;

	for_each (const char, listed, env_dirs(machine, "MODULEPATH"))
		if (path_within(path_dir(file), listed) && (!dir || path_within(listed, dir)))
			dir = listed;

	const char *name = file + strlen(str_or(dir, path_dir(path_dir(file))));

	name += strspn(name, "/");
	return str_ends(name, ".lua") ? str_ndup(name, strlen(name) - strlen(".lua")) : name;
}

bool module_is_relevant(struct machine *machine, const char *file)
{
	return str_matches(str_lower(module_name(machine, file)), MODULE_NAMES);
}

struct strlist module_paths_in(struct machine *machine, const char *file)
{
	return modulefile_paths(machine, file, module_name(machine, file),
	                        fs_read_user_text(machine, file, MAX_TEXT_FILE, NULL));
}
