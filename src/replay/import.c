#include "replay/import.h"

#include "base/bounds.h"
#include "base/path.h"
#include "scan/binary/identity.h"

void import_start(const struct inventory *inventory, struct process *process,
                  const struct python *python)
{
	struct elf_file *program =
		python->executable ? library_open(inventory, python->executable) : NULL;

	if (program)
		elf_file_close(program);
	process_start(process, program && program->status == ELF_USABLE ? program : NULL);
	process->binds_at_once = true;
	process->asks_version_first = true;
}

const char *wheel_library(struct machine *machine, const struct python *python, const char *name)
{
	for_each (const char, site, python->site_dirs)
		for_each (const char, dir, fs_glob(machine, site, "nvidia/*/lib"))
			if (strlist_has(library_names(machine, dir), name))
				return path_join(dir, name);
	return NULL;
}

static const char *library_below(struct machine *machine, const char *root, const char *name)
{
	const char *own_dir = component_of(name)->toolkit_dir;

	for_each (const char, dir, root ? STRLIST(own_dir, "lib64", "lib") : (struct strlist){ 0 })
		if (fs_exists(machine, path_join(path_join(root, dir), name)))
			return path_join(path_join(root, dir), name);
	return NULL;
}

/* Such a wheel has the library under its bare name. */
static const char *library_in_own_dir(struct machine *machine, const struct python *python,
                                      const struct component *component)
{
	for_each (const char, site, python->site_dirs) {
		const char *path =
			str_fmt("%s/%s/%s.so", site, component->wheel_dir, component->library);

		if (fs_exists(machine, path))
			return path;
	}
	return NULL;
}

/* The last resort for a library that lies apart is the toolkit whose cudart the loader finds. */
static const char *library_in_usual_toolkit(const struct inventory *inventory, const char *name)
{
	for_each (const char, runtime, STRLIST("libcudart.so.13", "libcudart.so.12")) {
		const char *path = loader_find(inventory->loader, runtime)->path;
		const struct toolkit *toolkit = path ? inventory_toolkit_of(inventory, path) : NULL;

		if (toolkit)
			return library_below(inventory->machine, toolkit->install.root, name);
	}
	return NULL;
}

const char *pathfinder_library(const struct inventory *inventory, const struct python *python,
                               const char *name)
{
	struct machine *machine = inventory->machine;
	const struct component *component = component_of(name);
	const char *home = str_or(env_get(machine, "CUDA_PATH"), env_get(machine, "CUDA_HOME"));
	const char *path = wheel_library(machine, python, name);

	if (!path && component->toolkit_dir)
		path = library_in_own_dir(machine, python, component);
	if (!path)
		path = library_below(machine, env_get(machine, "CONDA_PREFIX"), name);
	if (path || loader_find(inventory->loader, name)->path)
		return path;
	path = library_below(machine, home, name);
	return !path && component->toolkit_dir ? library_in_usual_toolkit(inventory, name) : path;
}

struct import {
	const struct inventory *inventory;
	struct process *process;
	const struct python *python;
	enum {
		WHEELS_NEVER,
		WHEELS_AS_FALLBACK,
		WHEELS_FIRST
	} wheels;
	bool uses_pathfinder;
	const char *source; /* of its code that preloads wheels, or NULL */
};

static void find_wheel_policy(struct import *import, const struct framework *framework)
{
	struct machine *machine = import->inventory->machine;
	const char *pattern = framework->facts->wheels_file;
	const char *file =
		pattern ? strlist_first(fs_glob(machine, framework->site_dir, pattern)) : NULL;

	import->source = file ? fs_read_text(machine, file, MAX_TEXT_FILE) : NULL;
	if (import->source && str_has(import->source, framework->facts->wheels_first_if))
		import->wheels = WHEELS_FIRST;
	else if (framework->facts->falls_back_on_wheels)
		import->wheels = WHEELS_AS_FALLBACK;
	import->uses_pathfinder =
		import->wheels == WHEELS_FIRST && framework->facts->uses_pathfinder;
}

static bool has_its_cuda_libraries(const struct import *import, const char *path)
{
	struct elf_file *file = library_headers(import->inventory, path);

	for_each (const char, name, file->needed)
		if (is_cuda_library(name) && !loader_find(import->inventory->loader, name)->path &&
		    !wheel_library(import->inventory->machine, import->python, name))
			return false;
	return file->status == ELF_USABLE;
}

/*
 * A framework that names a library takes it from the folder of CUDA 12's wheel before CUDA 13's.
 * For cuSPARSE the two have one SONAME. If that copy cannot be loaded, the import goes on without
 * it.
 */
static const char *wheel_library_for(const struct import *import, const char *name)
{
	struct machine *machine = import->inventory->machine;
	const struct component *component = component_of(name);

	if (import->uses_pathfinder)
		return pathfinder_library(import->inventory, import->python, name);
	if (!component->wheel_dir ||
	    !str_has(import->source, str_fmt("\"%s.so", component->library)))
		return wheel_library(machine, import->python, name);
	for_each (const char, site, import->python->site_dirs) {
		const char *path = path_join(path_join(site, component->wheel_dir), name);

		if (fs_exists(machine, path) && has_its_cuda_libraries(import, path))
			return path;
	}
	return wheel_library(machine, import->python, name);
}

/* Loads a wheel's file by its path, if the framework would before asking for `name`. */
static void preload_wheel(const struct import *import, const struct object *requester,
                          const char *name, bool even_if_found)
{
	struct lookup lookup;

	if (import->wheels == WHEELS_NEVER || !is_cuda_library(name) ||
	    is_library_of(name, "libcuda") || map_get(&import->process->names, name) ||
	    process_find(import->process, name))
		return;

	const char *path = wheel_library_for(import, name);

	even_if_found |= import->uses_pathfinder;
	if (path && (even_if_found ||
	             !loader_search(import->process->loader, requester, name, false, &lookup)))
		process_open(import->process, NULL, path, true);
}

/* The libraries that others depend on go first, as they do in PyTorch. */
static void preload_wheels(const struct import *import, const char *path, bool even_if_found)
{
	struct elf_file *file = library_open(import->inventory, path);
	struct object requester = { .file = file,
		                    .origin = path_dir(path),
		                    .parent = import->process->objects.items[0] };

	elf_file_close(file);
	for_each (const char, name, file->needed)
		if (str_starts(name, "libcublasLt."))
			preload_wheel(import, &requester, name, even_if_found);
	for_each (const char, name, file->needed)
		if (str_starts(name, "libcudart."))
			preload_wheel(
				import, &requester,
				str_fmt("libnvJitLink.so.%d", library_name_version(name).part[0]),
				even_if_found);
	for_each (const char, name, file->needed)
		preload_wheel(import, &requester, name, even_if_found);
}

static void open_by_name(const struct import *import, const struct framework *framework,
                         const struct object *requester, struct strlist stems)
{
	for_each (const char, stem, stems) {
		const char *name = framework_soname(framework, stem);

		/* A copy that is bundled under a name of its own serves too. */
		if (!name || process_find(import->process, str_fmt("%s-*", stem)))
			continue;
		preload_wheel(import, requester, name, import->wheels == WHEELS_FIRST);
		process_open(import->process, requester, name, false);
	}
}

static void open_later_libraries(const struct import *import, const struct framework *framework,
                                 const struct object *first)
{
	import->process->loads_features = true;
	open_by_name(import, framework, first, framework->facts->opens_later);
	for_each (const char, stem, framework->facts->preloads)
		if (import->wheels == WHEELS_FIRST && framework_soname(framework, stem))
			preload_wheel(import, NULL, framework_soname(framework, stem), true);
	for_each (const char, pattern, framework->facts->later_libraries) {
		for_each (const char, path,
		          fs_glob(import->inventory->machine, framework->site_dir, pattern)) {
			if (import->wheels == WHEELS_FIRST)
				preload_wheels(import, path, true);
			process_open(import->process, NULL, path, false);
		}
	}
	import->process->loads_features = false;
}

bool import_finds_wheels(const struct inventory *inventory, const struct framework *framework)
{
	struct import import = { .inventory = inventory, .wheels = WHEELS_NEVER };

	find_wheel_policy(&import, framework);
	return import.wheels != WHEELS_NEVER;
}

static bool is_global(const struct framework *framework, const char *path)
{
	return str_matches(path, str_or(framework->facts->global_libraries, ""));
}

/* A module that the package's record lists counts even if it is gone: the import then fails. */
static struct strlist modules_matching(const struct import *import,
                                       const struct framework *framework, const char *pattern)
{
	struct machine *machine = import->inventory->machine;
	struct strlist paths = fs_glob(machine, framework->site_dir, pattern);
	struct version python = import->python->version;
	const char *tag = str_fmt(".cpython-%d%d-%s", python.part[0], python.part[1],
	                          import->inventory->platform->processor->triplet);
	const char *name = str_replace(str_replace(pattern, ".*", "*"), "*", tag);

	if (!paths.count && package_file_size(machine, framework->package, name) >= 0)
		return STRLIST(path_join(framework->site_dir, name));
	return paths;
}

static struct strlist module_files(const struct import *import, const struct framework *framework)
{
	struct strlist files = { 0 };

	for_each (const char, pattern, framework->facts->modules)
		for_each (const char, path, modules_matching(import, framework, pattern))
			if (python_takes_module(import->python, path))
				list_add(&files, path);
	return files;
}

/* Returns the first of its libraries, or NULL. */
static const struct object *open_own_files(const struct import *import,
                                           const struct framework *framework)
{
	struct strlist libraries = framework->libraries;
	struct strlist files = { 0 };

	for (size_t i = 0; i < libraries.count; i++) {
		preload_wheels(import, libraries.items[i], i && import->wheels == WHEELS_FIRST);
		if (is_global(framework, libraries.items[i]))
			process_share(import->process, process_open(import->process, NULL,
			                                            libraries.items[i], false));
	}
	strlist_add_all(&files, module_files(import, framework));
	strlist_add_all(&files, libraries);
	for_each (const char, path, files) {
		struct object *object = process_open(import->process, NULL, path, false);

		if (is_global(framework, path))
			process_share(import->process, object);
	}
	return libraries.count ? map_get(&import->process->names, libraries.items[0]) : NULL;
}

void import_framework(const struct inventory *inventory, struct process *process,
                      const struct python *python, const struct framework *framework)
{
	struct import import = { inventory, process, python, WHEELS_NEVER, false, NULL };

	find_wheel_policy(&import, framework);

	const struct object *first = open_own_files(&import, framework);

	open_by_name(&import, framework, first, framework->facts->opens);
	/* cuDNN opens its parts at the first call, so a later import cannot count on them. */
	process->imported = process_copy(process);
	process_open_cudnn_parts(process);
	open_later_libraries(&import, framework, first);
}
