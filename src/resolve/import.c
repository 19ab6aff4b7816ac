#include "resolve/import.h"

#include "base/bounds.h"
#include "base/path.h"
#include "scan/identity.h"

void import_start(const struct inventory *inventory, struct process *process,
                  const struct python *python)
{
	struct elf_file *program =
		python->executable ? library_open(inventory, python->executable) : NULL;

	if (program)
		elf_file_close(program);
	process_start(process, program && program->status == ELF_USABLE ? program : NULL);
}

const char *wheel_library(struct machine *machine, const struct python *python, const char *name)
{
	for_each (const char, site, python->site_dirs)
		for_each (const char, dir, fs_glob(machine, site, "nvidia/*/lib"))
			if (strlist_has(library_names(machine, dir), name))
				return path_join(dir, name);
	return NULL;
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
};

static void find_wheel_policy(struct import *import, const struct framework *framework)
{
	struct machine *machine = import->inventory->machine;
	const char *pattern = framework->facts->wheels_file;
	const char *file =
		pattern ? strlist_first(fs_glob(machine, framework->site_dir, pattern)) : NULL;
	const char *source = file ? fs_read_text(machine, file, MAX_TEXT_FILE) : NULL;

	if (source && str_has(source, framework->facts->wheels_first_if))
		import->wheels = WHEELS_FIRST;
	else if (framework->facts->falls_back_on_wheels)
		import->wheels = WHEELS_AS_FALLBACK;
}

/* Loads a wheel's file by its path, if the framework would before asking for `name`. */
static void preload_wheel(const struct import *import, const struct object *requester,
                          const char *name, bool even_if_found)
{
	struct lookup lookup;

	if (import->wheels == WHEELS_NEVER || !is_cuda_library(name) ||
	    process_find(import->process, name))
		return;

	const char *path = wheel_library(import->inventory->machine, import->python, name);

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

static void open_later_libraries(const struct import *import, const struct framework *framework)
{
	import->process->loads_features = true;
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

void import_framework(const struct inventory *inventory, struct process *process,
                      const struct python *python, const struct framework *framework)
{
	struct import import = { inventory, process, python, WHEELS_NEVER };
	const struct object *first = NULL;

	process->asks_version_first = true;
	find_wheel_policy(&import, framework);
	for_each (const char, path, framework->libraries) {
		preload_wheels(&import, path, first && import.wheels == WHEELS_FIRST);

		const struct object *object = process_open(process, NULL, path, false);

		first = first ? first : object;
	}
	for_each (const char, stem, framework->facts->opens) {
		const char *name = framework_soname(framework, stem);

		/* A copy that is bundled under a name of its own serves too. */
		if (!name || process_find(process, str_fmt("%s-*", stem)))
			continue;
		preload_wheel(&import, first, name, import.wheels == WHEELS_FIRST);
		process_open(process, first, name, false);
	}
	process_open_cudnn_parts(process);
	open_later_libraries(&import, framework);
}
