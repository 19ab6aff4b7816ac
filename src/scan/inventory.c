#include "scan/inventory.h"

#include "base/path.h"
#include "base/pool.h"
#include "host/loader.h"
#include "scan/binary/identity.h"
#include "scan/gpu/driver.h"
#include "scan/installs/scan.h"
#include "scan/installs/sources.h"
#include "scan/python/contents.h"

const struct copy *copy_among(struct copy_list copies, const char *library)
{
	for_each (struct copy, copy, copies)
		if (str_eq(copy->component->library, library))
			return copy;
	return NULL;
}

struct strlist copy_paths(struct copy_list copies)
{
	struct strlist paths = { 0 };

	for_each (struct copy, copy, copies)
		list_add(&paths, copy->path);
	return paths;
}

bool install_is_offered(const struct install *install)
{
	return install->reach > REACH_WORKING_FOLDER;
}

bool install_is_cudnn(const struct install *install)
{
	return str_eq(install->kind, "cuDNN");
}

const char *install_label(const struct install *install)
{
	return str_fmt("%s %s (%s)", install->kind, version_label(install->version), install->root);
}

const char *ability_name(enum ability ability)
{
	static const char *const names[] = { "nothing", "run", "build-c", "build-cuda" };

	return names[ability];
}

bool cudnn_is_same_build(const struct cudnn *a, const struct cudnn *b)
{
	return a && b && version_agrees(a->install.version, b->install.version, 3) &&
	       !version_differs(a->built_for, b->built_for, 1);
}

static bool holds(const struct inventory *inventory, const struct install *install,
                  const char *path)
{
	const char *dir = path_dir(path);
	const char *real = fs_real(inventory->machine, path);

	return real && (strlist_has(install->lib_dirs, path_dir(real)) ||
	                strlist_has(install->lib_dirs, fs_real(inventory->machine, dir)));
}

struct cudnn *inventory_cudnn_of(const struct inventory *inventory, const char *path)
{
	struct machine *machine = inventory->machine;
	struct version named = library_name_version(str_or(fs_real(machine, path), ""));
	struct cudnn *in_same_folder = NULL;

	for_each (struct cudnn, cudnn, inventory->cudnns) {
		if (fs_same(machine, path, cudnn->library->path) ||
		    fs_same(machine, path, cudnn->header))
			return cudnn;
		if (!in_same_folder && path && holds(inventory, &cudnn->install, path) &&
		    !version_differs(named, cudnn->install.version, 1))
			in_same_folder = cudnn;
	}
	return in_same_folder;
}

struct version inventory_header_version(const struct inventory *inventory, const char *path)
{
	if (!path)
		return (struct version){ 0 };

	const struct cudnn *cudnn = inventory_cudnn_of(inventory, path);

	if (cudnn && fs_same(inventory->machine, cudnn->header, path))
		return cudnn->header_version;
	return cudnn_header_version(inventory->machine, path, NULL);
}

struct toolkit *inventory_toolkit_of(const struct inventory *inventory, const char *path)
{
	const char *real = fs_real(inventory->machine, path);

	if (!real)
		return NULL;
	for_each (struct toolkit, toolkit, inventory->toolkits)
		if (str_eq(real, toolkit->install.root) ||
		    strlist_has(toolkit->install.reached_from, real) ||
		    strlist_has(toolkit->install.include_dirs, path_dir(real)) ||
		    fs_same(inventory->machine, real, toolkit->nvcc) ||
		    fs_same(inventory->machine, real, toolkit->nvcc_binary) ||
		    holds(inventory, &toolkit->install, path))
			return toolkit;
	return NULL;
}

struct strlist inventory_copies_of(const struct inventory *inventory, const char *name)
{
	struct strlist copies = { 0 };
	struct strlist seen = { 0 };

	for_each (const char, dir, inventory->library_dirs) {
		const char *path = path_join(dir, name);

		if (!strlist_has(library_names(inventory->machine, dir), name) ||
		    strlist_has(seen, fs_real(inventory->machine, path)))
			continue;

		struct elf_file *file = library_headers(inventory, path);

		strlist_add(&seen, fs_real(inventory->machine, path));
		if (file->status == ELF_USABLE)
			list_add(&copies, path);
	}
	return copies;
}

struct strlist inventory_other_majors(const struct inventory *inventory, const char *name)
{
	/* cuDNN's parts have other names in other majors, so the front library stands in. */
	bool is_part = str_starts(name, "libcudnn_") && library_name_version(name).count;
	const char *stem = is_part ? "libcudnn" : library_stem(name);
	struct strlist paths = { 0 };

	for_each (const char, dir, inventory->library_dirs) {
		for_each (const char, other, library_names(inventory->machine, dir)) {
			struct version suffix = library_name_version(other);

			if (suffix.count && suffix.count <= 2 &&
			    version_compare(suffix, library_name_version(name)) != 0 &&
			    str_eq(library_stem(other), stem) &&
			    fs_exists(inventory->machine, path_join(dir, other)))
				list_add(&paths, path_join(dir, other));
		}
	}
	return paths;
}

/* Both lists hold structs that begin with a struct install. */
static int newest_first(const void *a, const void *b)
{
	const struct install *first = *(const struct install *const *)a;
	const struct install *second = *(const struct install *const *)b;
	int order = version_compare(second->version, first->version);

	return order ? order : strcmp(first->root, second->root);
}

static void give_id(struct install *install, struct map *counts)
{
	const char *stem = str_fmt("%s-%s", str_lower(install->kind),
	                           str_or(version_text(install->version), "unknown"));
	int *count = map_get(counts, stem);

	if (!count)
		map_put(counts, stem, count = NEW(int));
	install->id = ++*count == 1 ? stem : str_fmt("%s-%d", stem, *count);
}

static void put_in_order(struct inventory *inventory)
{
	struct map counts = { 0 };
	struct map seen = { 0 };
	struct strlist dirs = { 0 };

	list_sort(&inventory->toolkits, newest_first);
	list_sort(&inventory->cudnns, newest_first);
	for_each (struct toolkit, toolkit, inventory->toolkits) {
		give_id(&toolkit->install, &counts);
		if (install_is_offered(&toolkit->install))
			strlist_add_all(&dirs, toolkit->install.lib_dirs);
	}
	for_each (struct cudnn, cudnn, inventory->cudnns) {
		give_id(&cudnn->install, &counts);
		if (install_is_offered(&cudnn->install))
			strlist_add_all(&dirs, cudnn->install.lib_dirs);
	}
	strlist_add_all(&dirs, inventory->library_dirs);
	inventory->library_dirs = (struct strlist){ 0 };
	for_each (const char, dir, dirs)
		if (map_first_visit(&seen, dir))
			list_add(&inventory->library_dirs, dir);
}

struct inventory *inventory_begin(struct machine *machine)
{
	struct inventory *inventory = NEW(struct inventory);

	inventory->machine = machine;
	inventory->platform = platform_identify(machine);
	inventory->loader = loader_prepare(machine, inventory->platform);
	inventory->in_conda_build =
		str_eq(env_get(machine, "CONDA_BUILD"), "1") && env_get(machine, "PREFIX");
	return inventory;
}

static bool find_installs(struct inventory *inventory, const struct scan_request *request,
                          struct error *error)
{
	struct scan scan = { .inventory = inventory,
		             .machine = inventory->machine,
		             .request = request };
	struct strlist passed_over = inventory->machine->excluded.passed_over;

	list_unshare(&passed_over);
	if (!scan_sources(&scan, error))
		return false;
	/* The user asked to leave out the installs in excluded folders, so that needs no note. */
	inventory->machine->excluded.passed_over = passed_over;
	put_in_order(inventory);
	return true;
}

struct inventory *inventory_scan(struct machine *machine, const struct scan_request *request,
                                 struct error *error)
{
	struct inventory *inventory = inventory_begin(machine);

	library_listing_from_cache(inventory->loader,
	                           path_join("/usr/lib", inventory->platform->processor->triplet));
	if (request->python) {
		inventory->python = python_read(inventory, request->python, error);
		if (!inventory->python)
			return NULL;
	} else {
		inventory->python = python_read_active(inventory);
	}
	if (!find_installs(inventory, request, error))
		return NULL;
	driver_scan(inventory);
	return inventory;
}

static struct inventory *scan_again(struct inventory *inventory, struct scan_request request)
{
	inventory->toolkits = (struct toolkit_list){ 0 };
	inventory->cudnns = (struct cudnn_list){ 0 };
	inventory->unusable_files = (struct unusable_list){ 0 };
	inventory->library_dirs = inventory->sources = (struct strlist){ 0 };
	inventory->unfinished = NULL;
	request.may_stop_early = false;
	return find_installs(inventory, &request, NULL) ? inventory : NULL;
}

struct inventory *inventory_finish(const struct inventory *inventory)
{
	return scan_again(COPY(inventory), *inventory->unfinished);
}

static const struct python *read_unless_excluded(const struct inventory *inventory,
                                                 const char *path)
{
	const struct python *python = path ? python_read(inventory, path, NULL) : NULL;

	return python && !fs_excluded_by(inventory->machine, python->prefix) ? python : NULL;
}

static const struct python *likely_python(const struct inventory *inventory)
{
	const struct python *first = NULL;

	for_each (const char, path, python_candidates(inventory->machine)) {
		const struct python *python = read_unless_excluded(inventory, path);

		if (python && python_has_consumers(inventory, python))
			return python;
		first = first ? first : python;
	}

	/* Without a GPU package, cudacfg's own environment was probably made for cudacfg alone. */
	const struct python *own =
		read_unless_excluded(inventory, python_holding_cudacfg(inventory->machine));

	return own && python_has_consumers(inventory, own) ? own : first;
}

struct inventory *inventory_with_likely_python(const struct inventory *inventory,
                                               struct scan_request request)
{
	struct inventory *with = COPY(inventory);

	if (!(with->python = likely_python(inventory)))
		return NULL;
	if (!python_has_consumers(inventory, with->python))
		return with;
	request.python = with->python->prefix;
	return scan_again(with, request);
}

bool is_prefix_of_links(struct machine *machine, const char *dir)
{
	return fs_exists(machine, path_join(dir, PREFIX_MARK_FILE));
}
