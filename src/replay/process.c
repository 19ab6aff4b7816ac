#include "replay/process.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"
#include "scan/binary/identity.h"

struct process *process_new(const struct loader *loader)
{
	struct process *process = NEW(struct process);

	process->loader = loader;
	return process;
}

struct process *process_copy(const struct process *process)
{
	struct process *copy = COPY(process);

	copy->names = map_copy(&process->names);
	copy->named = (struct strlist){ 0 };
	list_unshare(&copy->objects);
	list_unshare(&copy->global);
	list_unshare(&copy->loads);
	list_unshare(&copy->undefined);
	list_unshare(&copy->unmet);
	return copy;
}

void process_roll_back(struct process *process, const struct process *mark)
{
	for (size_t i = mark->named.count; i < process->named.count; i++)
		map_put(&process->names, process->named.items[i], NULL);
	list_truncate(&process->named, mark->named.count);
	list_truncate(&process->objects, mark->objects.count);
	list_truncate(&process->global, mark->global.count);
	list_truncate(&process->loads, mark->loads.count);
	list_truncate(&process->undefined, mark->undefined.count);
	list_truncate(&process->unmet, mark->unmet.count);
	process->expanded = mark->expanded;
}

struct process *process_after(const struct process *earlier)
{
	struct process *process = process_copy(earlier->imported ? earlier->imported : earlier);

	process->earlier = earlier->imported ? earlier->imported : earlier;
	process->loads = (struct load_list){ 0 };
	process->undefined = (struct undefined_list){ 0 };
	process->unmet = (struct unmet_list){ 0 };
	return process;
}

static struct object *new_object(struct elf_file *file, const char *origin,
                                 const struct object *parent)
{
	return MAKE(struct object, .file = file, .origin = origin, .parent = parent);
}

/* The first object with a name keeps it. */
static void give_name(struct process *process, const char *name, struct object *object)
{
	if (!name || map_get(&process->names, name))
		return;
	map_put(&process->names, name, object);
	list_add(&process->named, name);
}

/* The loader knows a file again under any path. No library has a name with a newline in it. */
static const char *identity_of(const struct elf_file *file)
{
	return str_fmt("%jx\n%jx", (uintmax_t)file->device, (uintmax_t)file->inode);
}

static void add_object(struct process *process, struct object *object)
{
	give_name(process, object->file->soname, object);
	give_name(process, object->file->path, object);
	give_name(process, identity_of(object->file), object);
	list_add(&process->objects, object);
}

static bool has_failed_before(const struct process *process, const char *name)
{
	for_each (struct load, load, process->loads)
		if (!load->object && str_eq(load->lookup.name, name))
			return true;
	return false;
}

/* What an import takes over from an earlier one counts among its own libraries too. */
static void note_inherited(struct process *process, struct load wanted, struct object *object)
{
	if (!process->earlier || !object->lookup || !is_cuda_library(object->file->path))
		return;
	for_each (struct load, load, process->loads)
		if (load->object == object)
			return;

	struct load *load = NEW(struct load);

	*load = wanted;
	load->lookup = *object->lookup;
	load->object = object;
	load->for_feature = process->loads_features;
	load->inherited = true;
	list_add(&process->loads, load);
}

/* The loader is in the process from the start, and answers to its SONAME without a search. */
static struct elf_file *search(const struct process *process, struct load *load, const char *name)
{
	const struct elf_file *loader = process->interpreter ? process->interpreter->file : NULL;

	if (!loader || (!str_eq(loader->soname, name) && !str_eq(loader->path, name)))
		return loader_search(process->loader, load->needed_by, name,
		                     process->all_shadowed || is_cuda_library(name), &load->lookup);
	load->lookup = (struct lookup){ .name = name,
		                        .path = process->interpreter->file->path,
		                        .via = "interpreter" };
	return process->interpreter->file;
}

static struct object *request(struct process *process, struct load wanted, const char *name,
                              bool optional)
{
	struct object *object = map_get(&process->names, name);

	if (object) {
		note_inherited(process, wanted, object);
		return object;
	}

	struct load *load = NEW(struct load);

	*load = wanted;
	load->for_feature = process->loads_features;

	struct elf_file *file = search(process, load, name);

	if (file && (object = map_get(&process->names, identity_of(file)))) {
		give_name(process, name, object);
		note_inherited(process, wanted, object);
		return object;
	}
	if (file) {
		load->object = new_object(file, path_dir(file->path), load->needed_by);
		load->object->lookup = &load->lookup;
		give_name(process, name, load->object);
		add_object(process, load->object);
	}
	if (file || (!optional && !has_failed_before(process, name)))
		list_add(&process->loads, load);
	return load->object;
}

/* Breadth first: all of an object's dependencies load before any of theirs. */
static void load_dependencies(struct process *process, bool at_run_time)
{
	while (process->expanded < process->objects.count) {
		struct object *object = process->objects.items[process->expanded++];
		struct load wanted = { .needed_by = object, .at_run_time = at_run_time };

		for_each (const char, name, object->file->needed) {
			if (process->follows_only_cuda && !is_cuda_library(name))
				continue;

			struct object *needed = request(process, wanted, name, false);

			if (needed)
				list_add(&object->needs, needed);
			object->lacks_library |= !needed && !is_library_of(name, "libcuda");
		}
	}
}

static void load_preloads(struct process *process, struct strlist names, const char *via)
{
	struct load wanted = { .needed_by = process->objects.items[0] };

	for_each (const char, name, names) {
		size_t before = process->loads.count;

		/* The loader warns of a preload that it cannot load, and goes on. */
		request(process, wanted, name, true);
		if (process->loads.count > before)
			process->loads.items[before]->lookup.via = via;
	}
}

void process_start(struct process *process, struct elf_file *program)
{
	struct machine *machine = process->loader->machine;
	const struct processor *processor = process->loader->platform->processor;

	if (!program) {
		program = NEW(struct elf_file);
		*program = (struct elf_file){ .path = "a program", .status = ELF_ABSENT };
	}

	/* The kernel resolves a program's links before $ORIGIN is taken; a library's stay. */
	const char *path = program->interpreter ? fs_real(machine, program->path) : program->path;
	struct elf_file *interpreter = elf_file_open(
		machine, str_or(program->interpreter, processor->loader), processor->elf_machine);

	elf_file_close(interpreter);
	if (interpreter->status == ELF_USABLE)
		process->interpreter = new_object(interpreter, NULL, NULL);
	add_object(process, new_object(program, path_dir(str_or(path, "/")), NULL));
	load_preloads(process, env_entries(machine, "LD_PRELOAD"), "LD_PRELOAD");
	for_each (const char, line, fs_read_lines(machine, "/etc/ld.so.preload"))
		load_preloads(process, strlist_split(str_until(line, "#"), ": \t"),
		              "ld.so.preload");
	load_dependencies(process, false);
	process->global = process->objects;
	list_unshare(&process->global);
}

struct object *process_open(struct process *process, const struct object *requester,
                            const char *name, bool optional)
{
	struct load wanted = { .needed_by = requester ? requester : process->objects.items[0],
		               .at_run_time = true };
	size_t first = process->objects.count;
	struct object *object = request(process, wanted, name, optional);

	load_dependencies(process, true);
	if (process->binds_at_once && process->objects.count > first)
		process_bind_opened(process, object, first);
	return object;
}

static void add_new_object(struct object_list *objects, struct object *object)
{
	for_each (struct object, other, *objects)
		if (other == object)
			return;
	list_add(objects, object);
}

struct object_list object_closure(struct object *object)
{
	struct object_list closure = { 0 };

	list_add(&closure, object);
	for (size_t i = 0; i < closure.count; i++)
		for_each (struct object, needed, closure.items[i]->needs)
			add_new_object(&closure, needed);
	return closure;
}

void process_share(struct process *process, struct object *object)
{
	if (object)
		for_each (struct object, member, object_closure(object))
			add_new_object(&process->global, member);
}

bool process_has_faults(const struct process *process, const struct process *since)
{
	for (size_t i = since->objects.count; i < process->objects.count; i++)
		if (process->objects.items[i]->lacks_library)
			return true;
	for (size_t i = since->loads.count; i < process->loads.count; i++)
		if (!process->loads.items[i]->object &&
		    !is_library_of(process->loads.items[i]->lookup.name, "libcuda"))
			return true;
	return process->undefined.count > since->undefined.count ||
	       process->unmet.count > since->unmet.count;
}

struct dispatcher {
	struct process *process;
	const struct cudnn_family *family;
	struct version version;
};

static struct object *open_part(const struct dispatcher *cudnn, const struct object *requester,
                                const char *part, bool optional)
{
	int parts = cudnn->family->long_names ? cudnn->version.count : 1;
	struct object *object = NULL;

	for (; parts && !object; parts--) {
		const char *suffix = version_text(version_first(cudnn->version, parts));

		object = process_open(cudnn->process, requester,
		                      str_fmt("libcudnn_%s.so.%s", part, suffix),
		                      optional || parts > 1);
	}
	return object;
}

/* The dispatcher's version cannot be read from its file, so take that of the core library. */
static struct version dispatcher_version(const struct process *process, const struct object *object,
                                         const char *core_name)
{
	struct machine *machine = process->loader->machine;
	struct version major = version_first(library_name_version(object->file->soname), 1);
	const char *real = str_or(fs_real(machine, object->file->path), "/");
	const char *stem = str_fmt("libcudnn_%s", core_name);
	struct elf_file *core =
		elf_file_open(machine, str_fmt("%s/%s.so.%d", path_dir(real), stem, major.part[0]),
	                      object->file->elf_machine);
	struct version version = version_refine(major, library_version(core, stem));

	elf_file_close(core);
	return version_refine(version, version_first(library_name_version(real), 3));
}

/* A release that opens such a part has its name in its data. That search is slow, so it is last. */
static void open_if_mentioned(const struct dispatcher *cudnn, const struct object *requester,
                              const char *part)
{
	const char *name = str_fmt("libcudnn_%s.so.%d", part, cudnn->version.part[0]);
	struct lookup lookup;

	if (map_get(&cudnn->process->names, name) ||
	    !loader_search(cudnn->process->loader, requester, name, false, &lookup))
		return;

	bool mentioned = elf_file_text_after(requester->file, str_fmt("libcudnn_%s.so", part));

	elf_file_close(requester->file);
	if (mentioned)
		open_part(cudnn, requester, part, true);
}

static bool imports_more_than(const struct object *object, struct elf_file *core)
{
	if (object->file->status != ELF_USABLE || is_cuda_library(object->file->path))
		return false;
	for_each (struct elf_import, import, elf_file_imports(object->file))
		if (str_starts(import->name, "cudnn") &&
		    !elf_file_defines(core,
		                      &(struct elf_import){ import->name, NULL, import->hash }))
			return true;
	return false;
}

/* A JIT-only cuDNN is whole for a program that calls nothing but its core. Frameworks call more. */
static bool is_served_by_jit_only(const struct dispatcher *cudnn, const struct object *object)
{
	const struct process *process = cudnn->process;
	const char *library = path_join(object->origin, object->file->soname);

	if (process->asks_version_first || !cudnn_is_jit_only(process->loader->machine, library))
		return false;

	struct elf_file *core =
		elf_file_open(process->loader->machine,
	                      str_fmt("%s/libcudnn_%s.so.%d", object->origin,
	                              cudnn->family->jit_only.items[0], cudnn->version.part[0]),
	                      0);

	elf_file_close(core);
	for_each (struct object, user, process->objects)
		if (imports_more_than(user, core))
			return false;
	return true;
}

static void open_parts_of(struct process *process, const struct object *object)
{
	const struct cudnn_family *family =
		cudnn_family_of(library_name_version(object->file->soname));

	if (!family)
		return;

	struct strlist parts = family->opens;
	struct dispatcher cudnn = { process, family,
		                    dispatcher_version(process, object, parts.items[0]) };

	if (is_served_by_jit_only(&cudnn, object)) {
		const struct object *core =
			open_part(&cudnn, object, family->jit_only.items[0], false);

		for (size_t i = 1; core && i < family->jit_only.count; i++)
			open_part(&cudnn, core, family->jit_only.items[i], false);
		return;
	}
	/*
	 * The order is that of the program's calls. Where there are long names, the worse case has
	 * the core last: the other parts then need it by its SONAME, which may lead elsewhere.
	 */
	for (size_t i = family->long_names && !process->asks_version_first; i < parts.count; i++)
		open_part(&cudnn, object, parts.items[i], false);

	const struct object *core = open_part(&cudnn, object, parts.items[0], false);

	if (!core)
		return;
	for_each (const char, part, family->core_opens)
		open_part(&cudnn, core, part, false);
	for_each (const char, part, family->may_open) {
		open_if_mentioned(&cudnn, object, part);
		open_if_mentioned(&cudnn, core, part);
	}
}

void process_open_cudnn_parts(struct process *process)
{
	struct object_list dispatchers = { 0 };

	if (!process->earlier)
		list_add(&dispatchers, process->objects.items[0]);
	for_each (struct load, load, process->loads)
		if (load->object)
			list_add(&dispatchers, load->object);
	for_each (struct object, object, dispatchers)
		if (str_matches(object->file->soname, "libcudnn.so.*|libcudnn-*.so.*"))
			open_parts_of(process, object);
}

const struct load *process_find(const struct process *process, const char *patterns)
{
	for_each (struct load, load, process->loads)
		if (str_matches(path_name(load->lookup.name), patterns))
			return load;
	return NULL;
}

struct version process_cuda(const struct process *process)
{
	const struct load *runtime = process_find(
		process, "libcudart.so.*|libcudart-*.so.*|libcublas.so.*|libcublasLt.so.*");
	struct version linked = library_name_version(runtime ? runtime->lookup.name : "");

	/* From CUDA 11, a SONAME tells only the major. */
	return version_first(linked, linked.part[0] < 11 ? 2 : 1);
}

struct version process_cudnn_built_for(const struct process *process, const struct load **core)
{
	*core = process_find(process,
	                     "libcudnn_graph.so*|libcudnn_ops_infer.so*|libcudnn.so.[1-7]");
	if (!*core || !(*core)->object)
		return (struct version){ 0 };

	struct version built_for = cudnn_built_for((*core)->object->file);

	elf_file_close((*core)->object->file);
	return built_for;
}
