/* The part of process.h that binds symbols and their versions. */
#include "replay/process.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/components.h"
#include "catalog/frameworks.h"

/* glibc's versions are held against the target's glibc, and a version implies its symbols. */
static bool is_of_glibc(const char *version)
{
	return str_starts(version, "GLIBC_");
}

/* Returns the versions that are not met. */
static struct strlist bind_versions(struct process *process, const struct object *object)
{
	struct strlist versions = { 0 };

	for_each (struct elf_need, need, elf_file_needed_versions(object->file)) {
		const struct object *library = map_get(&process->names, need->library);

		if (!library || is_of_glibc(need->version) ||
		    elf_file_has_version(library->file, need->version))
			continue;

		struct unmet_version *unmet =
			MAKE(struct unmet_version, need->version, object, library);

		list_add(&process->unmet, unmet);
		list_add(&versions, need->version);
	}
	elf_file_close(object->file);
	return versions;
}

static bool defines(const struct object *object, const struct elf_import *import)
{
	return object->file->status == ELF_USABLE && elf_file_defines(object->file, import);
}

/* The object that defines a symbol moves to the front, since it often defines the next one. */
static const struct object *definer(struct object_list scope, const struct elf_import *import)
{
	for (size_t i = 0; i < scope.count; i++) {
		struct object *object = scope.items[i];

		if (!defines(object, import))
			continue;
		memmove(&scope.items[1], &scope.items[0], i * sizeof(void *));
		return scope.items[0] = object;
	}
	return NULL;
}

static void add_undefined(struct process *process, const struct object *object,
                          const struct elf_import *import)
{
	struct undefined_symbol *symbol = MAKE(struct undefined_symbol, import->name, object,
	                                       .for_feature = process->loads_features);

	for_each (struct object, other, process->objects)
		if (!symbol->out_of_scope && defines(other, import))
			symbol->out_of_scope = other;
	list_add(&process->undefined, symbol);
}

/* Assume that the target's driver, or an unreadable Python, defines its usual symbols. */
static bool is_bound_elsewhere(const struct process *process, const char *name)
{
	return str_matches(name, "cu[A-Z]*|nvml*") ||
	       (process->objects.items[0]->file->status != ELF_USABLE && !str_starts(name, "_Z") &&
	        !component_of_symbol(name));
}

static void bind_object(struct process *process, const struct object *object,
                        struct object_list scope)
{
	struct elf_import_list imports = elf_file_imports(object->file);
	struct strlist unmet = bind_versions(process, object);

	for_each (struct elf_import, import, imports)
		if (!is_of_glibc(import->version) && !strlist_has(unmet, import->version) &&
		    !definer(scope, import) && !is_bound_elsewhere(process, import->name))
			add_undefined(process, object, import);
}

void process_bind_opened(struct process *process, struct object *root, size_t first)
{
	struct object_list scope = object_closure(root);

	/* A missing library explains its missing symbols. */
	for_each (struct object, object, scope)
		if (object->lacks_library)
			return;
	for_each (struct object, object, process->global)
		list_add(&scope, object);
	for (size_t i = first; i < process->objects.count; i++)
		bind_object(process, process->objects.items[i], scope);
}

static bool provides_checked_symbols(const char *name)
{
	return is_cuda_library(name) || framework_with_library(name);
}

/* A missing library explains its missing symbols, and cuDNN's parts are judged by version. */
static bool is_worth_checking(const struct process *process, const struct object *object)
{
	bool uses_cuda = object == process->objects.items[0];

	for_each (const char, name, object->file->needed) {
		if (provides_checked_symbols(name) && !map_get(&process->names, name))
			return false;
		uses_cuda |= provides_checked_symbols(name);
	}
	return uses_cuda && object->file->status == ELF_USABLE &&
	       !is_library_of(object->file->path, "libcudnn");
}

void process_bind_symbols(struct process *process)
{
	struct object_list scope = process->objects;

	list_unshare(&scope);
	for_each (struct object, object, process->objects) {
		if (!is_worth_checking(process, object))
			continue;

		struct elf_import_list imports = elf_file_imports(object->file);

		bind_versions(process, object);
		for_each (struct elf_import, import, imports) {
			struct elf_import any_version = { import->name, NULL, import->hash };

			if ((component_of_symbol(import->name) ||
			     str_starts(import->name, "_ZN3c10")) &&
			    !definer(scope, &any_version))
				add_undefined(process, object, import);
		}
	}
}
