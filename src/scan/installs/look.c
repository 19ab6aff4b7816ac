#include "scan/installs/look.h"

#include <errno.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/installs/find_cudnns.h"
#include "scan/installs/find_toolkits.h"
#include "scan/installs/library_facts.h"

#define PREFIX_LIB_DIRS "lib lib64 targets/$T/lib lib/$M"

static bool is_excluded(const struct scan *scan, const char *path)
{
	return fs_excluded_by(scan->machine, path);
}

static void note_unusable(struct scan *scan, const char *path, enum elf_status status,
                          const char *problem)
{
	if (!is_excluded(scan, path) && map_first_visit(&scan->unusable_paths, path))
		list_add(&scan->inventory->unusable_files,
		         MAKE(struct unusable_file, path, status, problem, scan->source,
		              scan->reach));
}

void scan_note_unusable(struct scan *scan, const char *path, enum elf_status status)
{
	note_unusable(scan, path, status, elf_status_text(status));
}

static void credit(const struct scan *scan, const struct install_list *installs)
{
	for_each (struct install, install, *installs) {
		strlist_add_new(&install->found_by, scan->source);
		strlist_add_new(&install->reached_from, scan->place);
		if (!install->reach_source || scan->reach > install->reach) {
			install->reach = scan->reach;
			install->reach_source = scan->source;
		}
	}
}

/* A wheel's home is the environment above its site-packages. */
static const char *home_of(struct scan *scan, const char *root)
{
	const char *python_lib = strstr(root, "/lib/python");
	const char *home = python_lib ? str_ndup(root, (size_t)(python_lib - root)) : root;

	if (!map_get(&scan->homes, home))
		map_put(&scan->homes, home, str_dup(home));
	return map_get(&scan->homes, home);
}

struct strlist scan_layout_dirs(struct scan *scan, struct placement placement, const char *list)
{
	bool is_split = strlist_has(scan->split_roots, placement.root);
	struct strlist dirs = { 0 };

	for_each (const char, root, is_split ? scan->split_roots : STRLIST(placement.root))
		strlist_add_all_new(&dirs, layout_dirs(scan->inventory->platform, root, list));
	return dirs;
}

void install_begin(struct scan *scan, struct install *install, const char *kind,
                   struct placement placement)
{
	install->kind = kind;
	install->layout = placement.layout;
	install->root = placement.root;
	install->home = home_of(scan, placement.root);
	install->in_environment = placement.layout->is_environment;
}

static struct copy *read_library(struct scan *scan, const char *path, const char *stem)
{
	/* Which file holds cuDNN's version depends on the major, so find_cudnns.c reads that. */
	const struct library_facts *file =
		scan_library_facts(scan, path, str_eq(stem, "libcudnn") ? "" : stem);

	if (file->status != ELF_USABLE) {
		scan_note_unusable(scan, path, file->status);
		return NULL;
	}

	const char *soname =
		file->soname && !strchr(file->soname, '/') ? file->soname : path_name(path);
	const char *real = str_or(fs_real(scan->machine, path), path);
	struct version major = version_first(library_name_version(soname), 1);
	/* A file's name adds the parts that its bytes lack, as long as the two agree. */
	struct version version = version_refine(file->version, library_name_version(real));

	if (!version.count || version_differs(version, major, 1))
		version = major;
	return MAKE(struct copy, component_of(path), path_by_soname(scan->machine, path, soname),
	            soname, .version = version);
}

/* Of several files with one SONAME, the loader takes the one that bears it. */
static void keep_library(struct copy_list *libraries, struct copy *library)
{
	for_each (struct copy, kept, *libraries) {
		if (!str_eq(kept->soname, library->soname))
			continue;
		if (str_eq(path_name(library->path), library->soname))
			*kept = *library;
		return;
	}
	list_add(libraries, library);
}

static struct strlist paths_with_stem(struct machine *machine, const char *dir, const char *stem)
{
	struct strlist paths = { 0 };

	for_each (const char, name, library_names(machine, dir))
		if (str_starts(name, stem) && str_eq(library_stem(name), stem))
			list_add(&paths, path_join(dir, name));
	return paths;
}

/* The folder that a library belongs to: where it really lies, unless that is a package store. */
static const char *owning_dir(struct scan *scan, const char *dir, const char *path)
{
	const struct platform *platform = scan->inventory->platform;
	const char *real = fs_real(scan->machine, path);
	const char *real_dir = real ? path_dir(real) : dir;

	if (str_eq(real_dir, dir))
		return dir;

	struct placement link = layout_of(platform, dir, HOLDS_CUDART);

	if (!link.layout->is_link_farm || path_within(real, link.root))
		return real_dir;

	struct placement target = layout_of(platform, real_dir, HOLDS_CUDART);

	return str_starts(real, "/nix/store/") || is_package_cache(scan->machine, target.root)
	               ? dir
	               : real_dir;
}

struct copy_list scan_libraries(struct scan *scan, const char *dir, const char *stem)
{
	struct copy_list libraries = { 0 };
	struct strlist seen = { 0 };

	for_each (const char, path, paths_with_stem(scan->machine, dir, stem)) {
		const char *real = fs_real(scan->machine, path);
		struct copy *library =
			strlist_has(seen, real) ? NULL : read_library(scan, path, stem);

		strlist_add_new(&seen, real);
		if (library)
			keep_library(&libraries, library);
	}
	return libraries;
}

/* `dir` is the folder of a cuDNN's libraries, or NULL for the toolkit at that root. */
static struct install_list *installs_at(struct scan *scan, struct placement placement,
                                        const char *dir)
{
	struct install_list *found = NEW(struct install_list);
	struct stat status;

	if (!dir && strlist_has(scan->split_roots, placement.root))
		placement.root = scan->split_roots.items[0];
	if (!fs_stat(scan->machine, dir ? dir : placement.root, &status))
		return found;

	/* The key is the inode, so that a bind mount does not count as a second install. */
	const char *key = str_fmt("%d:%lx:%lx", !dir, (unsigned long)status.st_dev,
	                          (unsigned long)status.st_ino);
	struct install_list *known = map_get(&scan->installs_by_root, key);

	if (known)
		return known;
	map_put(&scan->installs_by_root, key, found);
	if (is_excluded(scan, placement.root) || is_excluded(scan, dir) ||
	    is_package_cache(scan->machine, placement.root))
		return found;
	if (dir)
		cudnns_identify(scan, placement, dir, found);
	else
		toolkits_identify(scan, placement, found);
	return found;
}

static void add_installs_behind(struct scan *scan, const char *dir, const char *stem,
                                struct install_list *installs)
{
	bool for_cudnn = str_eq(stem, "libcudnn");
	struct strlist owners = { 0 };

	for_each (const char, path, paths_with_stem(scan->machine, dir, stem))
		strlist_add_new(&owners, owning_dir(scan, dir, path));
	for_each (const char, owner, owners) {
		struct placement placement = layout_of(scan->inventory->platform, owner,
		                                       for_cudnn ? HOLDS_CUDNN : HOLDS_CUDART);

		for_each (struct install, install,
		          *installs_at(scan, placement, for_cudnn ? owner : NULL))
			list_add(installs, install);
	}
}

static bool holds_cuda_library(struct machine *machine, const char *dir)
{
	for_each (const char, name, library_names(machine, dir))
		if (is_cuda_library(name))
			return true;
	return false;
}

static void look_in_library_dir(struct scan *scan, const char *dir)
{
	const char *real = fs_real(scan->machine, dir);

	if (!real || is_stub_dir(real) || is_excluded(scan, real))
		return;

	struct install_list *installs = map_get(&scan->installs_by_dir, real);

	if (!installs) {
		installs = NEW(struct install_list);
		map_put(&scan->installs_by_dir, real, installs);
		if (library_listing(scan->machine, real)->error == EACCES)
			scan_note_unusable(scan, real, ELF_DENIED);

		add_installs_behind(scan, real, "libcudart", installs);
		add_installs_behind(scan, real, "libcudnn", installs);
	}
	if (scan->reach > REACH_WORKING_FOLDER && map_first_visit(&scan->listed_dirs, real) &&
	    holds_cuda_library(scan->machine, real) &&
	    !is_package_cache(scan->machine, path_dir(real)) &&
	    !is_prefix_of_links(scan->machine, path_dir(real)))
		list_add(&scan->inventory->library_dirs, real);
	credit(scan, installs);
}

/* The program that a two-line wrapper script starts, or the path itself. */
static const char *behind_wrapper(struct machine *machine, const char *real)
{
	struct stat status;
	bool is_small = fs_stat(machine, real, &status) && status.st_size < 4 * KIB;
	const char *script = is_small ? fs_read_text(machine, real, MAX_TEXT_FILE) : NULL;

	if (!str_starts(script, "#!"))
		return real;
	for_each (const char, word, strlist_split(script, " \t\r\n\"'"))
		if (word[0] == '/' && str_ends(word, "/nvcc") && fs_exists(machine, word))
			return fs_real(machine, word);
	return real;
}

static void look_at_nvcc(struct scan *scan, const char *path)
{
	const char *real = fs_real(scan->machine, path);

	if (!real)
		return;

	const char *dir = path_dir(behind_wrapper(scan->machine, real));
	struct placement placement = layout_of(scan->inventory->platform, dir, HOLDS_NVCC);
	struct install_list *installs = installs_at(scan, placement, NULL);

	credit(scan, installs);
	/* A cuDNN that was copied over the toolkit comes with it. */
	if (installs->count && !str_eq(placement.layout->roots, "/usr"))
		for_each (const char, lib_dir, installs->items[0]->lib_dirs)
			look_in_library_dir(scan, lib_dir);
}

static void look_in_site_packages(struct scan *scan, const char *dir)
{
	for_each (const char, lib_dir, fs_glob(scan->machine, dir, "nvidia/*/lib"))
		look_in_library_dir(scan, lib_dir);
	for_each (const char, nvcc, fs_glob(scan->machine, dir, "nvidia/cu[1-9]*/bin/nvcc"))
		look_at_nvcc(scan, nvcc);
	look_in_library_dir(scan, path_join(dir, "torch/lib"));
	for_each (const struct component, component, components())
		if (component->wheel_dir && !str_starts(component->wheel_dir, "nvidia/"))
			look_in_library_dir(scan, path_join(dir, component->wheel_dir));
}

static void look_in_python_dirs(struct scan *scan, const char *lib_dir)
{
	for_each (const char, name, library_names(scan->machine, lib_dir)) {
		if (!str_starts(name, "python"))
			continue;
		look_in_site_packages(scan, path_join(path_join(lib_dir, name), "site-packages"));
		if (str_starts(lib_dir, "/usr/"))
			look_in_site_packages(scan,
			                      path_join(path_join(lib_dir, name), "dist-packages"));
	}
}

static void note_lone_header(struct scan *scan, const char *prefix, struct strlist lib_dirs)
{
	const char *header = fs_real(scan->machine, path_join(prefix, "include/cudnn.h"));

	if (!header || !path_within(header, prefix) || strlist_has(scan->split_roots, prefix))
		return;
	for_each (const char, dir, lib_dirs)
		if (paths_with_stem(scan->machine, dir, "libcudnn").count)
			return;
	note_unusable(scan, header, ELF_ABSENT, "has no libcudnn.so beside it");
}

static void look_in_prefix(struct scan *scan, const char *prefix)
{
	const char *real = fs_real(scan->machine, prefix);

	if (!real && errno == EACCES)
		scan_note_unusable(scan, prefix, ELF_DENIED);
	if (!real)
		return;

	struct strlist lib_dirs = layout_dirs(scan->inventory->platform, real, PREFIX_LIB_DIRS);

	if (!fs_exists(scan->machine, path_join(real, "lib")) && errno == EACCES)
		scan_note_unusable(scan, real, ELF_DENIED);
	for_each (const char, dir, lib_dirs) {
		look_in_library_dir(scan, dir);
		look_in_python_dirs(scan, dir);
	}
	look_at_nvcc(scan, path_join(real, "bin/nvcc"));
	note_lone_header(scan, real, lib_dirs);
}

/* Returns false, without having touched it, for a place that is excluded. */
static bool enter(struct scan *scan, const char *place)
{
	if (is_excluded(scan, place))
		return false;
	scan->place = fs_real(scan->machine, place);
	return true;
}

void scan_prefix(struct scan *scan, const char *prefix)
{
	if (enter(scan, prefix))
		look_in_prefix(scan, prefix);
}

void scan_site_packages(struct scan *scan, const char *dir)
{
	if (enter(scan, dir))
		look_in_site_packages(scan, dir);
}

void scan_library_dir(struct scan *scan, const char *dir)
{
	scan->place = NULL;
	if (!is_excluded(scan, dir))
		look_in_library_dir(scan, dir);
}

void scan_nvcc(struct scan *scan, const char *path)
{
	if (enter(scan, path))
		look_at_nvcc(scan, path);
}

void scan_anything(struct scan *scan, const char *path)
{
	const char *name = path_name(path);

	if (!enter(scan, path))
		return;
	if (str_eq(name, "nvcc")) {
		look_at_nvcc(scan, path);
	} else if (str_matches(name, "lib*.so*")) {
		look_in_library_dir(scan, path_dir(path));
	} else if (str_matches(name, "include|bin")) {
		look_in_prefix(scan, path_dir(path));
	} else {
		look_in_prefix(scan, path);
		look_in_library_dir(scan, path);
		look_in_site_packages(scan, str_eq(name, "nvidia") ? path_dir(path) : path);
		/* An old cuDNN tarball unpacks into a folder called cuda. */
		look_in_library_dir(scan, path_join(path, "cuda/lib64"));
	}
}
