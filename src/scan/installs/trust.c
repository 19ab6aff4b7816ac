#include "scan/installs/trust.h"

#include "base/path.h"
#include "scan/installs/copies.h"

/* What nvcc starts or reads, from its own folder. */
#define COMPILER_FILES                                                                             \
	"nvcc.profile ptxas nvlink fatbinary cudafe++ crt/link.stub ../nvvm/bin/cicc "             \
	"../nvvm/libdevice/libdevice.10.bc"
#define LINKED_BY_DEFAULT "libcudart_static.a libcudadevrt.a libculibos.a stubs/libcuda.so"
#define TOOLKIT_HEADERS "cuda.h cuda_runtime.h crt/host_config.h crt/host_defines.h"
#define CUDNN_HEADERS "cudnn_version.h cudnn_backend.h"

static void add_if_open(struct machine *machine, const char *path, struct strlist *open)
{
	if (fs_anyone_may_write(machine, path))
		strlist_add_new(open, path);
}

/* Folders above the root do not count: CI runners and containers leave /opt and others open. */
static void add_up_to_root(struct machine *machine, const struct install *install, const char *path,
                           struct strlist *open)
{
	add_if_open(machine, path, open);
	while (path_within(path, install->root) && !str_eq(path, install->root))
		add_if_open(machine, path = path_dir(path), open);
}

static const struct toolkit *as_toolkit(const struct install *install)
{
	return install_is_cudnn(install) ? NULL : (const struct toolkit *)install;
}

struct strlist install_open_dirs(struct machine *machine, const struct install *install)
{
	const struct toolkit *toolkit = as_toolkit(install);
	struct strlist open = { 0 };

	add_if_open(machine, install->root, &open);
	for_each (const char, dir, install->lib_dirs)
		add_up_to_root(machine, install, dir, &open);
	for_each (const char, dir, install->include_dirs)
		add_up_to_root(machine, install, dir, &open);
	if (toolkit && toolkit->nvcc)
		add_up_to_root(machine, install, path_dir(toolkit->nvcc), &open);
	return open;
}

static void add_beside(struct strlist *files, const char *file, const char *names)
{
	for_each (const char, name, strlist_split(file ? names : NULL, " "))
		list_add(files, path_join(path_dir(file), name));
}

static struct strlist toolkit_files(struct machine *machine, const struct toolkit *toolkit)
{
	struct strlist files = STRLIST(toolkit->nvcc, toolkit->nvcc_binary, toolkit->header,
	                               toolkit->cublas_header);

	strlist_add_all(&files, copy_paths(toolkit->copies));
	for_each (const struct component, component, components()) {
		const struct copy *copy =
			component->in_stack
				? NULL
				: copy_of_toolkit(machine, &toolkit->install, component);

		if (copy)
			strlist_add_all(&files, STRLIST(copy->path, copy->header));
	}
	add_beside(&files, toolkit->cudart ? toolkit->cudart->path : NULL, LINKED_BY_DEFAULT);
	add_beside(&files, toolkit->nvcc_binary, COMPILER_FILES);
	add_beside(&files, toolkit->header, TOOLKIT_HEADERS);
	return files;
}

static struct strlist cudnn_files(const struct cudnn *cudnn)
{
	struct strlist files = STRLIST(cudnn->library->path, cudnn->header);

	for_each (const char, part, cudnn->parts) {
		add_beside(&files, cudnn->library->path, part);
		add_beside(&files, cudnn->header,
		           str_fmt("%s.h", library_stem(part) + strlen("lib")));
	}
	add_beside(&files, cudnn->header, CUDNN_HEADERS);
	return files;
}

struct strlist install_open_paths(struct machine *machine, const struct install *install)
{
	const struct toolkit *toolkit = as_toolkit(install);
	struct strlist open = { 0 };

	strlist_add_all(&open, install->open_dirs);
	for_each (const char, file,
	          toolkit ? toolkit_files(machine, toolkit)
	                  : cudnn_files((const struct cudnn *)install)) {
		const char *real = fs_real(machine, file);

		if (!real)
			continue;
		add_if_open(machine, real, &open);
		for_each (const char, dir, fs_dirs_on_way(machine, file))
			add_up_to_root(machine, install, dir, &open);
	}
	return open;
}

struct strlist file_open_paths(struct machine *machine, const char *path)
{
	struct strlist open = { 0 };

	add_if_open(machine, fs_real(machine, path), &open);
	for_each (const char, dir, fs_dirs_on_way(machine, path))
		add_if_open(machine, dir, &open);
	return open;
}

/* In a sticky folder such as /tmp, nobody can swap another user's folder. */
static bool may_be_swapped(struct machine *machine, const char *path)
{
	struct stat status;

	for_each (const char, start, fs_dirs_on_way(machine, path))
		for (const char *dir = start; !str_eq(dir, "/"); dir = path_dir(dir))
			if (fs_stat(machine, dir, &status) &&
			    (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
				return true;
	return false;
}

static bool holds_program(const struct install *install, struct strlist places)
{
	for_each (const char, place, places)
		if (path_within(place, install->home) && !str_matches(install->home, "/|/usr"))
			return true;
	return false;
}

/* An empty or relative entry of PATH leads to the working folder, which may be anybody's. */
static bool came_with_working_folder(struct machine *machine, const char *path)
{
	for_each (const char, entry, env_entries(machine, "PATH"))
		if (entry[0] != '/' &&
		    fs_same(machine, path_join(machine->cwd, entry), path_dir(path)))
			return true;
	return false;
}

bool program_may_be_asked(const struct inventory *inventory, const char *path)
{
	struct machine *machine = inventory->machine;
	struct strlist places = STRLIST(fs_real(machine, path), fs_real(machine, path_dir(path)));

	if (inventory->unfinished)
		inventory = inventory_finish(inventory);
	for_each (struct toolkit, toolkit, inventory->toolkits)
		if (holds_program(&toolkit->install, places))
			return false;
	for_each (struct cudnn, cudnn, inventory->cudnns)
		if (holds_program(&cudnn->install, places))
			return false;
	/* An excluded folder may hold an install, though the scan has not looked. */
	for_each (const char, place, places)
		if (fs_excluded_by(machine, place) &&
		    !str_matches(fs_excluded_by(machine, place), "/|/usr"))
			return false;
	return !machine->root && !file_open_paths(machine, path).count &&
	       !may_be_swapped(machine, path) && !came_with_working_folder(machine, path);
}
