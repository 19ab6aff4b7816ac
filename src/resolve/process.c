#include "resolve/process.h"

#include "base/path.h"
#include "base/pool.h"
#include "catalog/cudnn.h"
#include "scan/identity.h"

struct process *process_new(const struct loader *loader)
{
	struct process *process = NEW(struct process);

	process->loader = loader;
	return process;
}

static struct object *new_object(struct elf_file *file, const char *origin,
                                 const struct object *parent)
{
	struct object *object = NEW(struct object);

	*object = (struct object){ file, origin, parent, STRLIST(file->soname, file->path) };
	return object;
}

static struct object *loaded_as(const struct process *process, const char *name)
{
	for_each (struct object, object, process->objects)
		if (strlist_has(object->names, name))
			return object;
	return NULL;
}

static struct object *loaded_from(const struct process *process, const struct elf_file *file)
{
	for_each (struct object, object, process->objects)
		if (object->file->device == file->device && object->file->inode == file->inode)
			return object;
	return NULL;
}

static bool has_failed_before(const struct process *process, const char *name)
{
	for_each (struct load, load, process->loads)
		if (!load->object && str_eq(load->lookup.name, name))
			return true;
	return false;
}

/* The loader is in the process from the start, and answers to its SONAME without a search. */
static struct elf_file *search(const struct process *process, struct load *load, const char *name)
{
	if (!process->interpreter || !strlist_has(process->interpreter->names, name))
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
	struct object *object = loaded_as(process, name);

	if (object)
		return object;

	struct load *load = NEW(struct load);

	*load = wanted;
	load->for_feature = process->loads_features;

	struct elf_file *file = search(process, load, name);

	if (file && (object = loaded_from(process, file))) {
		list_add(&object->names, name);
		return object;
	}
	if (file) {
		load->object = new_object(file, path_dir(file->path), load->needed_by);
		list_add(&load->object->names, name);
		list_add(&process->objects, load->object);
	}
	if (file || (!optional && !has_failed_before(process, name)))
		list_add(&process->loads, load);
	return load->object;
}

/* Breadth first: all of an object's dependencies load before any of theirs. */
static void load_dependencies(struct process *process, bool at_run_time)
{
	while (process->expanded < process->objects.count) {
		const struct object *object = process->objects.items[process->expanded++];
		struct load wanted = { .needed_by = object, .at_run_time = at_run_time };

		for_each (const char, name, object->file->needed)
			if (!process->follows_only_cuda || is_cuda_library(name))
				request(process, wanted, name, false);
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
	list_add(&process->objects, new_object(program, path_dir(str_or(path, "/")), NULL));
	load_preloads(process, env_entries(machine, "LD_PRELOAD"), "LD_PRELOAD");
	for_each (const char, line, fs_read_lines(machine, "/etc/ld.so.preload"))
		load_preloads(process, strlist_split(str_ndup(line, strcspn(line, "#")), ": \t"),
		              "ld.so.preload");
	load_dependencies(process, false);
}

struct object *process_open(struct process *process, const struct object *requester,
                            const char *name, bool optional)
{
	struct load wanted = { .needed_by = requester ? requester : process->objects.items[0],
		               .at_run_time = true };
	struct object *object = request(process, wanted, name, optional);

	load_dependencies(process, true);
	return object;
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

/* The dispatcher's number is compiled in where it cannot be read, so the core beside it tells. */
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

/* Only some releases open these, and those hold the name. That search is slow, so it comes last. */
static void open_if_mentioned(const struct dispatcher *cudnn, const struct object *requester,
                              const char *part)
{
	const char *name = str_fmt("libcudnn_%s.so.%d", part, cudnn->version.part[0]);
	struct lookup lookup;

	if (!loader_search(cudnn->process->loader, requester, name, false, &lookup))
		return;

	bool mentioned = elf_file_text_after(requester->file, str_fmt("libcudnn_%s.so", part));

	elf_file_close(requester->file);
	if (mentioned)
		open_part(cudnn, requester, part, true);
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
	for (size_t i = 0; i < process->objects.count; i++)
		if (str_matches(process->objects.items[i]->file->soname,
		                "libcudnn.so.*|libcudnn-*.so.*"))
			open_parts_of(process, process->objects.items[i]);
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
	const struct load *runtime =
		process_find(process, "libcudart.so.*|libcublas.so.*|libcublasLt.so.*");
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

static bool is_checked_symbol(const char *name)
{
	return component_of_symbol(name) || str_starts(name, "_ZN3c10");
}

static bool provides_checked_symbols(const char *name)
{
	return is_cuda_library(name) || str_matches(path_name(name), "libc10*|libtorch*");
}

/* The likely files first, which spares opening the others. */
static struct object_list in_order_of_search(const struct process *process)
{
	struct object_list objects = { 0 };

	for (int likely = 1; likely >= 0; likely--)
		for_each (struct object, object, process->objects)
			if (object->file->status == ELF_USABLE &&
			    provides_checked_symbols(object->file->path) == likely)
				list_add(&objects, object);
	return objects;
}

static bool is_defined(struct object_list objects, const char *name)
{
	for_each (struct object, object, objects)
		if (elf_file_symbol(object->file, name, NULL))
			return true;
	return false;
}

/* A missing library explains its missing symbols, and cuDNN's parts are judged by version. */
static bool is_worth_checking(const struct process *process, const struct object *object)
{
	bool uses_cuda = object == process->objects.items[0];

	for_each (const char, name, object->file->needed) {
		if (provides_checked_symbols(name) && has_failed_before(process, name))
			return false;
		uses_cuda |= provides_checked_symbols(name);
	}
	return uses_cuda && object->file->status == ELF_USABLE &&
	       !str_matches(path_name(object->file->path), "libcudnn*|libtorch_cpu*");
}

void process_bind_symbols(struct process *process)
{
	struct object_list providers = in_order_of_search(process);

	for_each (struct object, object, process->objects) {
		if (!is_worth_checking(process, object))
			continue;
		for_each (const char, name, elf_file_imports(object->file, is_checked_symbol)) {
			struct undefined_symbol *symbol = NEW(struct undefined_symbol);

			*symbol = (struct undefined_symbol){ name, object };
			if (!is_defined(providers, name))
				list_add(&process->undefined, symbol);
		}
	}
	for_each (struct object, object, providers)
		elf_file_close(object->file);
}
