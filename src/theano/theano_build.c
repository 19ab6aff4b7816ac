#include "theano/theano_build.h"

#include "base/path.h"
#include "host/toolchain.h"
#include "scan/installs/picks.h"
#include "scan/python/python.h"
#include "theano/rc_review.h"

const char *theano_get(const struct theano_setup *setup, const char *key)
{
	const char *value = NULL;

	for_each (struct rc, rc, setup->files)
		value = str_or(rc_get(rc, key), value);
	return str_or(theano_flag(setup->inventory->machine, setup->theano, key), value);
}

const char *theano_get_path(const struct theano_setup *setup, const char *key)
{
	const char *value = theano_get(setup, key);

	return value && *value ? value : NULL;
}

struct strlist theano_configured_dirs(const struct theano_setup *setup)
{
	struct strlist dirs = { 0 };

	for_each (const char, key,
	          STRLIST("cuda.root", "cuda.include_path", "dnn.base_path", "dnn.include_path",
	                  "dnn.library_path", "dnn.bin_path"))
		strlist_add_new(&dirs, theano_get_path(setup, key));
	return dirs;
}

static const char *cuda_root(const struct theano_setup *setup)
{
	const struct pick *pick = pick_of(build_tool_picks(setup->inventory), "Theano");

	if (theano_get(setup, "cuda.root"))
		return theano_get_path(setup, "cuda.root");
	return pick->path && str_eq(pick->via, "PATH") ? path_dir(path_dir(pick->path))
	                                               : pick->path;
}

static const char *below(const char *dir, const char *name)
{
	return dir ? path_join(dir, name) : NULL;
}

/* The user's flags stand before all others. */
static void add_users_flags(struct theano_build *build, const char *flags)
{
	for_each (const char, flag, strlist_split(flags, " \t\n")) {
		if (str_matches(flag, "-[ID]*"))
			list_add(&build->cflags, flag);
		else if (str_matches(flag, "-L*|-Wl,*"))
			list_add(&build->libs, flag);
	}
}

/* It runs the nvcc on PATH before cuda.root's, and trusts that one to add cuda.root's folders. */
static void add_old_back_end(const struct theano_setup *setup, struct theano_build *build,
                             const char *root, const char *lib_dir)
{
	const struct inventory *inventory = setup->inventory;
	const struct toolkit *nvcc = inventory_toolkit_of(
		inventory, str_or(fs_which(inventory->machine, "nvcc"), below(root, "bin/nvcc")));

	if (str_eq(lib_dir, below(root, "lib")) || str_eq(lib_dir, below(root, "lib64")))
		build->dropped_dir = lib_dir;
	else
		strlist_add_prefixed(&build->libs, "-L", STRLIST(lib_dir));
	strlist_add_prefixed(
		&build->libs, "-L",
		STRLIST(below(setup->theano->python ? setup->theano->python->prefix : NULL,
	                      "lib")));
	strlist_add_prefixed(&build->libs, "-Wl,-rpath,", STRLIST(lib_dir));
	if (nvcc) {
		strlist_add_prefixed(&build->cflags, "-I", nvcc->install.include_dirs);
		strlist_add_prefixed(&build->libs, "-L", nvcc->install.lib_dirs);
	}
}

struct theano_build theano_build_of(const struct theano_setup *setup)
{
	const struct theano *theano = setup->theano;
	struct theano_build build = { .old_back_end = theano_uses_old_back_end(
					      theano, theano_get(setup, "global.device")) };
	bool is_1_0 = theano->version.part[0] >= 1;
	const char *root = cuda_root(setup);
	const char *base = is_1_0 ? theano_get_path(setup, "dnn.base_path") : root;
	const char *prefix = theano->python && !build.old_back_end ? theano->python->prefix : NULL;

	build.cuda_root = root;
	if (!base && fs_exists(setup->inventory->machine, below(root, "include/cudnn.h")))
		base = root;

	const char *lib_dir =
		str_or(theano_get_path(setup, "dnn.library_path"), below(base, "lib64"));
	const char *cuda_include =
		is_1_0 ? str_or(theano_get_path(setup, "cuda.include_path"), below(root, "include"))
		       : NULL;

	add_users_flags(&build,
	                theano_get(setup, build.old_back_end ? "nvcc.flags" : "gcc.cxxflags"));
	build.probe_lib_dirs = flag_dirs(build.libs, "-L");
	strlist_add(&build.probe_lib_dirs, lib_dir);
	strlist_add_prefixed(
		&build.cflags, "-I",
		STRLIST(below(prefix, "include"),
	                str_or(theano_get_path(setup, "dnn.include_path"), below(base, "include")),
	                cuda_include));
	if (build.old_back_end) {
		add_old_back_end(setup, &build, root, lib_dir);
		return build;
	}
	strlist_add_prefixed(&build.libs, "-L", STRLIST(below(prefix, "lib"), lib_dir));
	if (is_1_0)
		strlist_add_prefixed(&build.libs, "-Wl,-rpath,",
		                     STRLIST(str_or(theano_get_path(setup, "dnn.bin_path"),
		                                    base ? lib_dir : NULL)));
	return build;
}
