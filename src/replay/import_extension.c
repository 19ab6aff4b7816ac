/* The part of import.h that replays an extension, whose Python code can only be guessed at. */
#include "replay/import.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/python/extension.h"

enum {
	MAX_PRELOAD_ROUNDS = 16
};

struct replay {
	const struct inventory *inventory;
	struct machine *machine;
	const struct python *python;
	const struct extension *extension;
};

static const char *file_for(const struct extension *extension, const char *number)
{
	return path_join(extension->package->root,
	                 str_replace(extension->facts->per_cuda, "@", number));
}

static const char *file_for_minor(const struct extension *extension, int minor)
{
	return file_for(extension, str_fmt("%d%d", extension->leader->cuda.part[0], minor));
}

const char *extension_file_for_cuda(struct machine *machine, const struct extension *extension)
{
	const struct extension_facts *facts = extension->facts;
	const char *chosen = env_get(machine, facts->per_cuda_variable);
	const char *source = fs_read_text(
		machine, path_join(extension->package->root, facts->nearest_file), MAX_TEXT_FILE);
	int minor = extension->leader->cuda.part[1];

	if (chosen)
		return file_for(extension, chosen);
	/* The nearest lower minor, and failing that the nearest higher one. */
	for (int i = 0; str_has(source, facts->nearest_if) && i < 10; i++)
		if (fs_exists(machine, file_for_minor(extension, i <= minor ? minor - i : i)))
			return file_for_minor(extension, i <= minor ? minor - i : i);
	return file_for_minor(extension, minor);
}

/*
 * The file that the package has presumably loaded by hand, for a name that the loader does not
 * find. NVIDIA's wheels load nothing by themselves, so for theirs its source must show a sign.
 */
static const char *loaded_by_hand(const struct replay *replay, const char *name)
{
	const struct listed_library *listed =
		map_get(&python_contents(replay->inventory, replay->python)->by_name, name);

	for_each (const char, path, replay->extension->files)
		if (str_eq(path_name(path), name))
			return path;
	if (framework_with_library(name) || is_library_of(name, "libcuda"))
		return NULL;
	if (listed && fs_exists(replay->machine, listed->path) && !listed->package->is_of_conda &&
	    !(is_cuda_library(name) && str_has(listed->path, "/nvidia/")) &&
	    !str_ends(path_dir(listed->path), ".libs"))
		return listed->path;
	return is_cuda_library(name) &&
	                       extension_trace(replay->machine, replay->python, replay->extension)
	                               .loads_libraries
	               ? pathfinder_library(replay->inventory, replay->python, name)
	               : NULL;
}

static const char *file_defining(const struct replay *replay, struct strlist files,
                                 const char *name)
{
	for_each (const char, path, files) {
		struct elf_file *file = library_open(replay->inventory, path);
		bool defines = file->status == ELF_USABLE && elf_file_symbol(file, name, NULL);

		elf_file_close(file);
		if (defines)
			return path;
	}
	return NULL;
}

/* The same for a symbol, which the package or one that it imports may load with RTLD_GLOBAL. */
static const char *shared_by_hand(const struct replay *replay,
                                  const struct undefined_symbol *symbol)
{
	struct import_trace trace =
		extension_trace(replay->machine, replay->python, replay->extension);
	const char *path = NULL;

	if (trace.shares_symbols && symbol->out_of_scope)
		return symbol->out_of_scope->file->path;
	if (framework_with_symbol(symbol->name))
		return NULL;
	for_each (struct extension, other,
	          python_contents(replay->inventory, replay->python)->extensions) {
		const char *module = other->package->name;
		bool shares = other == replay->extension && trace.shares_symbols;

		for_each (const char, imported, trace.modules)
			shares |= str_has(module, imported) &&
			          trace_import(replay->machine, replay->python, imported)
			                  ->shares_symbols;
		if (!path && shares)
			path = file_defining(replay, other->files, symbol->name);
	}
	return path;
}

/* The files that the package must preload to avoid the faults that are new in `after`. */
static struct strlist further_preloads(const struct replay *replay, const struct process *before,
                                       const struct process *after)
{
	struct strlist paths = { 0 };

	for (size_t i = before->loads.count; i < after->loads.count; i++)
		if (!after->loads.items[i]->object)
			strlist_add_new(&paths,
			                loaded_by_hand(replay, after->loads.items[i]->lookup.name));
	if (after->undefined.count > before->undefined.count)
		strlist_add(
			&paths,
			shared_by_hand(replay, after->undefined.items[before->undefined.count]));
	return paths;
}

static void open_entry(const struct replay *replay, struct process *process, const char *path)
{
	const struct process before = *process;
	struct strlist preloads = { 0 };

	for (int round = 0; round < MAX_PRELOAD_ROUNDS; round++) {
		process_roll_back(process, &before);
		for_each (const char, preload, preloads)
			process_share(process, process_open(process, NULL, preload, false));
		process_open(process, NULL, path, false);
		if (!process_has_faults(process, &before))
			return;

		struct strlist more = further_preloads(replay, &before, process);

		strlist_add_all_new(&more, preloads);
		if (str_eq(strlist_join(more, ":"), strlist_join(preloads, ":")))
			return;
		preloads = more;
	}
}

/* Files whose paths differ only in their digits are builds for other releases, and one serves. */
struct family {
	size_t size;
	bool is_served, has_failure_loaded;
};

static struct family *family_of(const struct extension *extension, struct map *families,
                                const char *path)
{
	const char *name = strlist_join(
		strlist_split(str_or(str_skip(path, extension->package->root), path), "0123456789"),
		"");

	if (!map_get(families, name))
		map_put(families, name, NEW(struct family));
	return map_get(families, name);
}

struct failure {
	const char *path;
	struct family *family;
	bool wants_other_framework;
	enum reliance reliance;
};

LIST_OF(failure_list, struct failure);

bool process_lacks_framework(const struct process *after, const struct process *before)
{
	for (size_t i = before->undefined.count; i < after->undefined.count; i++)
		if (framework_with_symbol(after->undefined.items[i]->name))
			return true;
	for (size_t i = before->loads.count; i < after->loads.count; i++)
		if (!after->loads.items[i]->object &&
		    framework_with_library(after->loads.items[i]->lookup.name))
			return true;
	return false;
}

static bool is_python_module(const struct replay *replay, const char *path)
{
	const char *name = path_name(path);

	return file_defining(replay, STRLIST(path),
	                     str_fmt("PyInit_%.*s", (int)strcspn(name, "."), name));
}

/* A package's files are built together, so if one is for another PyTorch, all of them are. */
static enum reliance reliance_on(const struct replay *replay, const struct failure *failure,
                                 bool has_working_file)
{
	const struct extension *extension = replay->extension;

	if (extension_needs(replay->machine, replay->python, extension, failure->path))
		return RELIES_FULLY;
	if (failure->family->is_served)
		return RELIES_NOT;
	if (failure->family->size > 1)
		return RELIES_PERHAPS;
	if (extension->leader && extension->links &&
	    (failure->wants_other_framework || !has_working_file))
		return RELIES_FULLY;
	if (has_working_file)
		return RELIES_NOT;
	return is_python_module(replay, failure->path) && extension->files.count == 1
	               ? RELIES_FULLY
	               : RELIES_PERHAPS;
}

static enum reliance reliance_on_all(const struct replay *replay, struct strlist entries)
{
	const struct extension *extension = replay->extension;

	if (extension->leader || extension->facts->opens.count)
		return RELIES_FULLY;
	for_each (const char, path, entries)
		if (extension_needs(replay->machine, replay->python, extension, path))
			return RELIES_FULLY;
	return RELIES_PERHAPS;
}

static void open_by_name(const struct replay *replay, struct process *process)
{
	for_each (const char, stem, replay->extension->facts->opens) {
		const char *name = component_soname(component_of(stem), replay->extension->cuda);

		if (name && !map_get(&process->names, name))
			name = str_or(pathfinder_library(replay->inventory, replay->python, name),
			              name);
		if (name)
			process_open(process, NULL, name, false);
	}
}

/* Loads the entries that can be loaded, one of each family, and returns the others. */
static struct failure_list open_working_entries(const struct replay *replay,
                                                struct process *process, struct strlist entries)
{
	struct failure_list failures = { 0 };
	struct map families = { 0 };

	for_each (const char, path, entries) {
		struct family *family = family_of(replay->extension, &families, path);
		const struct process before = *process;

		open_entry(replay, process, path);

		bool has_failed = process_has_faults(process, &before);

		if (has_failed)
			list_add(&failures, MAKE(struct failure, path, family,
			                         .wants_other_framework = process_lacks_framework(
							 process, &before)));
		if (has_failed || family->is_served)
			process_roll_back(process, &before);
		family->is_served |= !has_failed;
		family->size++;
	}
	return failures;
}

enum reliance import_extension(const struct inventory *inventory, struct process *process,
                               const struct python *python, const struct extension *extension)
{
	struct replay replay = { inventory, inventory->machine, python, extension };
	const char *for_cuda = extension->facts->per_cuda
	                               ? extension_file_for_cuda(replay.machine, extension)
	                               : NULL;
	struct strlist entries =
		fs_exists(replay.machine, for_cuda) ? STRLIST(for_cuda) : extension->entries;
	struct failure_list failures = open_working_entries(&replay, process, entries);
	enum reliance most = RELIES_NOT;

	for_each (struct failure, failure, failures) {
		failure->reliance = reliance_on(&replay, failure, failures.count < entries.count);
		most = failure->reliance > most ? failure->reliance : most;
	}
	for_each (struct failure, failure, failures) {
		if (!most || failure->reliance < most || failure->family->has_failure_loaded)
			continue;
		failure->family->has_failure_loaded = true;
		open_entry(&replay, process, failure->path);
	}
	open_by_name(&replay, process);
	process_open_cudnn_parts(process);
	return most ? most : reliance_on_all(&replay, entries);
}
