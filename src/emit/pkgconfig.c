#include "emit/pkgconfig.h"

#include "base/child.h"
#include "base/path.h"
#include "scan/installs/layout.h"

/* A relative folder is skipped, since it works only from the current working folder. */
static void add_absolute(struct strlist *dirs, const char *search_path)
{
	for_each (const char, dir, strlist_split(search_path, ":\n"))
		if (dir[0] == '/')
			strlist_add_new(dirs, path_tidy(dir));
}

static const char *default_search_path(struct machine *machine)
{
	const char *stated = env_get_raw(machine, "PKG_CONFIG_LIBDIR");
	const char *program = fs_which(machine, "pkg-config");

	if (stated || !program)
		return stated;

	struct child child = { .argv = STRLIST(program, "--variable=pc_path", "pkg-config"),
		               .seconds = 10 };

	return child_run(&child).output;
}

struct strlist pkg_config_dirs(struct machine *machine)
{
	struct strlist dirs = { 0 };

	add_absolute(&dirs, env_get(machine, "PKG_CONFIG_PATH"));
	add_absolute(&dirs, default_search_path(machine));
	return dirs;
}

const char *pkg_config_place(struct machine *machine, const char *usual_path)
{
	const char *best = NULL;

	for_each (const char, dir, pkg_config_dirs(machine)) {
		const char *path = path_join(dir, path_name(usual_path));
		bool is_writable = fs_may_create_in(machine, dir);

		if (fs_exists(machine, path))
			return is_writable ? path : str_or(best, usual_path);
		if (is_writable && (!best || str_eq(path, usual_path)))
			best = path;
	}
	return str_or(best, usual_path);
}

static void add_usual_dirs(struct strlist *dirs, const struct platform *platform,
                           const char *prefix)
{
	for_each (const char, dir,
	          STRLIST(str_fmt("lib/%s-linux-gnu", platform->processor->name), "lib64", "lib",
	                  "share"))
		list_add(dirs, path_join(path_join(prefix, dir), "pkgconfig"));
}

const char *pkg_config_find(const struct inventory *inventory, const char *name)
{
	struct machine *machine = inventory->machine;
	const char *stated = env_get_raw(machine, "PKG_CONFIG_LIBDIR");
	const char *program = fs_real(machine, fs_which(machine, "pkg-config"));
	const char *prefix = program ? path_dir(path_dir(program)) : "/usr";
	struct strlist dirs = { 0 };

	add_absolute(&dirs, env_get(machine, "PKG_CONFIG_PATH"));
	add_absolute(&dirs, stated);
	if (!stated && str_eq(prefix, "/usr"))
		add_usual_dirs(&dirs, inventory->platform, "/usr/local");
	if (!stated)
		add_usual_dirs(&dirs, inventory->platform, prefix);
	return find_in_dirs(machine, dirs, name);
}
