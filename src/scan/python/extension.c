#include "scan/python/extension.h"

#include "base/path.h"
#include "base/pool.h"
#include "scan/binary/identity.h"
#include "scan/python/metadata.h"

/* Nearly every file links these, and none of them leads to CUDA. */
#define COMMON_LIBRARIES                                                                           \
	"lib[cm].so*|libstdc++*|libgcc_s*|ld-linux*|libpthread*|libdl.so*|librt.so*|libgomp*|"     \
	"libz.so*|libpython*|libutil.so*"

/* What a file links, by itself or through its dependencies. */
struct links {
	bool cuda;
	struct version runtime;
	const struct framework_facts *framework;
};

struct survey {
	const struct inventory *inventory;
	struct map own;    /* the name of a file of the package -> its path */
	struct map needed; /* a set: the real paths of the files that another one links */
	struct map *links_by_file;
};

static void add_links(struct links *links, struct links more)
{
	links->cuda |= more.cuda;
	links->runtime = links->runtime.count ? links->runtime : more.runtime;
	links->framework = links->framework ? links->framework : more.framework;
}

static struct links links_by_name(const char *name)
{
	struct links links = { .cuda = is_cuda_library(name),
		               .framework = framework_with_library(name) };

	if (is_library_of(name, "libcudart") || is_library_of(name, "libcublas"))
		links.runtime = version_first(library_name_version(name), 1);
	return links;
}

static const char *dependency(const struct survey *survey, struct elf_file *file, const char *name)
{
	struct object requester = { .file = file, .origin = path_dir(file->path) };
	struct lookup lookup = { .path = map_get(&survey->own, name) };

	if (!lookup.path)
		loader_search(survey->inventory->loader, &requester, name, false, &lookup);
	return lookup.path;
}

static struct links links_of(struct survey *survey, const char *path)
{
	struct links *links = map_get(survey->links_by_file, path);

	if (links)
		return *links;
	map_put(survey->links_by_file, path, links = NEW(struct links));

	struct elf_file *file = library_headers(survey->inventory, path);

	for_each (const char, name, file->needed) {
		if (str_matches(name, COMMON_LIBRARIES))
			continue;

		struct links named = links_by_name(name);
		const char *next = named.cuda || named.framework ? map_get(&survey->own, name)
		                                                 : dependency(survey, file, name);

		add_links(links, named);
		if (!next)
			continue;
		add_links(links, links_of(survey, next));
		map_first_visit(&survey->needed,
		                str_or(fs_real(survey->inventory->machine, next), next));
	}
	return *links;
}

static const char *place_of(const struct extension *extension, const char *path)
{
	return path_from(extension->package->root, path);
}

static bool extension_file_matches(const struct extension *extension, const char *path,
                                   const char *patterns)
{
	return patterns && str_matches(place_of(extension, path), patterns);
}

/* /dir/_C for /dir/_C.cpython-312-x86_64-linux-gnu.so */
static const char *without_suffixes(const char *path)
{
	return path_join(path_dir(path), str_until(path_name(path), "."));
}

/* The first package on the way to a file, with any folders before it that are mere namespaces. */
static const char *module_of(struct machine *machine, const char *path, const char *root)
{
	const char *top = NULL;

	for (const char *dir = path_dir(path); strlen(dir) > 1 && !str_eq(dir, root);
	     dir = path_dir(dir)) {
		if (fs_exists(machine, path_join(dir, "__init__.py")))
			top = dir;
		else if (top && !path_within(path, root))
			break;
	}
	if (!top)
		top = without_suffixes(path);
	return path_within(top, root) ? str_replace(top + strlen(root) + 1, "/", ".")
	                              : path_name(top);
}

/* Whether there is a build of the same module that this Python takes. */
static bool has_counterpart(struct machine *machine, const struct python *python, const char *path)
{
	const char *name = path_name(path);

	return str_ends(module_file(machine, python, path_dir(path), str_until(name, ".")), ".so");
}

static bool asks_for(const struct inventory *inventory, const struct python *python,
                     const struct extension *extension, const char *package)
{
	const struct requirement *requirement = requirement_on(
		package_requirements(inventory, python, extension->package), package);

	return requirement && !requirement->is_optional;
}

/* Whether the file is for a framework that is not there, and that the package does without. */
static bool is_unused_plugin(const struct inventory *inventory, const struct python *python,
                             const struct extension *extension, const char *path,
                             const struct framework_facts *framework)
{
	return framework && !python_framework(python, framework->module) &&
	       extension->files.count > 1 &&
	       !asks_for(inventory, python, extension, framework->module) &&
	       !extension_needs(inventory->machine, python, extension, path);
}

static void add_entry(struct survey *survey, const struct python *python,
                      struct extension *extension, const char *path)
{
	struct machine *machine = survey->inventory->machine;
	struct links links = links_of(survey, path);
	/* RAPIDS has its CUDA in each package's name, and in libraries that may be gone. */
	bool is_named = package_cuda(extension->package).count &&
	                !extension_file_matches(extension, path, "nvidia/*");

	if (!links.cuda && !links.framework && !is_named)
		return;
	strlist_add_new(&extension->modules, module_of(machine, path, extension->package->root));
	if (is_unused_plugin(survey->inventory, python, extension, path, links.framework))
		return;
	extension->is_consumer = true;
	extension->links = extension->links ? extension->links : links.framework;
	extension->cuda = extension->cuda.count ? extension->cuda : links.runtime;
	if (python_takes_module(python, path))
		list_add(&extension->entries, path);
	else if (!has_counterpart(machine, python, path) &&
	         (extension->files.count == 1 || extension_needs(machine, python, extension, path)))
		extension->for_other_python = path;
}

static void find_entries(struct survey *survey, const struct python *python,
                         struct extension *extension)
{
	struct machine *machine = survey->inventory->machine;
	struct strlist files = { 0 };

	for_each (const char, path, extension->files) {
		/* A stub is for the linker, often for another processor, and is never loaded. */
		if (str_has(place_of(extension, path), "/stubs/"))
			continue;
		map_put(&survey->own, path_name(path), str_dup(path));
		if (!extension_file_matches(extension, path, extension->facts->optional))
			list_add(&files, path);
	}
	for_each (const char, path, files)
		links_of(survey, path);
	for_each (const char, path, files)
		if (extension_file_matches(extension, path, extension->facts->needs) ||
		    (!map_get(&survey->needed, fs_real(machine, path)) && !is_cuda_library(path) &&
		     !str_ends(path_dir(path), ".libs")))
			add_entry(survey, python, extension, path);
}

struct import_trace extension_trace(struct machine *machine, const struct python *python,
                                    const struct extension *extension)
{
	struct import_trace all = { 0 };
	struct map seen = { 0 };

	for_each (const char, module, extension->modules) {
		const struct import_trace *trace = trace_import(machine, python, module);

		for_each (const char, imported, trace->modules)
			if (map_first_visit(&seen, imported))
				list_add(&all.modules, imported);
		all.loads_libraries |= trace->loads_libraries;
		all.shares_symbols |= trace->shares_symbols;
	}
	return all;
}

/* A package may keep several compiled modules beside its own folder, and choose among them. */
static bool is_alternative(struct machine *machine, const struct python *python,
                           const struct extension *extension, const char *module)
{
	const char *name = extension->package->name;

	return extension->files.count > 1 && !str_eq(module, name) &&
	       str_ends(python_find_module(machine, python, module), ".so") &&
	       python_find_module(machine, python, name) &&
	       !strlist_has(trace_import(machine, python, name)->modules, module);
}

bool extension_needs(struct machine *machine, const struct python *python,
                     const struct extension *extension, const char *path)
{
	const char *bare = without_suffixes(path);

	if (extension->facts->per_cuda ||
	    extension_file_matches(extension, path, extension->facts->needs))
		return true;
	for_each (const char, module, extension->modules) {
		const struct map *files = &trace_import(machine, python, module)->files;

		if ((map_get(files, path) || map_get(files, bare)) &&
		    !is_alternative(machine, python, extension, module))
			return true;
	}
	return false;
}

static const struct framework *find_leader(struct machine *machine, const struct python *python,
                                           const struct extension *extension)
{
	if (extension->links || extension->facts->after)
		return python_framework(python, extension->links ? extension->links->module
		                                                 : extension->facts->after);
	for_each (const char, module, extension_trace(machine, python, extension).modules)
		if (python_framework(python, module))
			return python_framework(python, module);
	return NULL;
}

/* A file that is gone cannot say what it linked, but the package's record can. */
static void identify_by_record(const struct inventory *inventory, const struct python *python,
                               struct extension *extension)
{
	for_each (struct framework, framework, python->frameworks) {
		if (!framework->facts->provides ||
		    !asks_for(inventory, python, extension, framework->package->name))
			continue;
		extension->is_consumer = true;
		extension->links = framework->facts;
		extension->modules = STRLIST(module_of(inventory->machine, extension->gone.items[0],
		                                       extension->package->root));
	}
}

void extension_identify(const struct inventory *inventory, const struct python *python,
                        struct extension *extension, struct map *links_by_file)
{
	const struct extension_facts *facts = extension->facts;
	struct survey survey = { .inventory = inventory, .links_by_file = links_by_file };
	const struct package *cuda_source = package_named(python->packages, facts->cuda_from);

	if (facts->per_cuda)
		extension->modules = STRLIST(extension->package->name);
	else
		find_entries(&survey, python, extension);
	if (cuda_source)
		extension->cuda = version_first(version_parse(cuda_source->version), 1);
	if (!extension->is_consumer && extension->gone.count)
		identify_by_record(inventory, python, extension);
	extension->is_consumer |= cuda_source || facts->per_cuda;
	if (!extension->is_consumer)
		return;
	extension->leader = find_leader(inventory->machine, python, extension);
	if (facts->per_cuda)
		extension->is_consumer = extension->leader && extension->leader->cuda.count > 1;
}

const struct extension *extension_using_gpu_in(const struct inventory *inventory,
                                               const struct python *python,
                                               const struct extension *extension,
                                               struct strlist libraries)
{
	struct extension *copy = COPY(extension);
	struct map links_by_file = { 0 };

	for_each (const char, path, libraries)
		map_put(&links_by_file, path, MAKE(struct links, .cuda = true));
	extension_identify(inventory, python, copy, &links_by_file);
	return copy;
}
