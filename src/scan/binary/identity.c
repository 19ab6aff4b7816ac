#include "scan/binary/identity.h"

#include "base/bounds.h"
#include "base/path.h"
#include "host/instructions.h"

enum {
	STUB_STATUS = 34, /* CUDA_ERROR_STUB_LIBRARY */
};

static const char *listed_prefixes(void)
{
	static char prefixes[128];

	if (!*prefixes)
		snprintf(prefixes, sizeof(prefixes), "%s|python", component_file_prefixes());
	return prefixes;
}

const struct listing *library_listing(struct machine *machine, const char *dir)
{
	return fs_list(machine, dir, listed_prefixes());
}

/* Only whole libraries get into the cache, so a folder that has any of CUDA's is read after all. */
void library_listing_from_cache(const struct loader *loader, const char *dir)
{
	struct machine *machine = loader->machine;
	struct strlist prefixes = strlist_split(listed_prefixes(), "|");
	struct strlist names = { 0 };
	struct stat folder;
	struct stat cache;

	if (machine->tree || !loader->cache.count || !fs_stat(machine, dir, &folder) ||
	    !fs_stat(machine, "/etc/ld.so.cache", &cache) || folder.st_ctime >= cache.st_mtime)
		return;
	for (size_t i = 0; i < loader->cache.count; i++) {
		const struct ldcache_entry *entry = &loader->cache.entries[i];

		if (!starts_with_any(entry->name, prefixes) || !is_cuda_library(entry->name) ||
		    !fs_same(machine, path_dir(entry->path), dir))
			continue;
		if (!is_library_of(entry->name, "libcuda"))
			return;
		strlist_add_new(&names, entry->name);
	}
	fs_know_listing(machine, dir, listed_prefixes(), names);
}

struct strlist library_names(struct machine *machine, const char *dir)
{
	return library_listing(machine, dir)->names;
}

struct elf_file *library_open(const struct inventory *inventory, const char *path)
{
	return elf_file_open(inventory->machine, path, inventory->platform->processor->elf_machine);
}

struct elf_file *library_headers(const struct inventory *inventory, const char *path)
{
	struct elf_file *file = library_open(inventory, path);

	elf_file_close(file);
	return file;
}

const char *path_by_soname(struct machine *machine, const char *path, const char *soname)
{
	const char *named = path_join(path_dir(path), soname);

	return fs_same(machine, named, path) ? named : path;
}

static bool is_cuda_version(long packed)
{
	return packed >= 5000 && packed < 100000 && packed % 10 == 0;
}

/* cuDNN 8 and later export their version as data, which reads the same on every processor. */
static struct version cudnn_version(struct elf_file *file, const char *stem)
{
	struct elf_symbol symbol;
	unsigned char bytes[4];

	for_each (const char, suffix, STRLIST("_version", "_infer_version"))
		if (elf_file_symbol(file, str_fmt("%s%s", stem + strlen("lib"), suffix), &symbol) &&
		    elf_file_read(file, symbol.address, bytes, 4) == 4 && bytes[2] && !bytes[3])
			return (struct version){ { bytes[2], bytes[1], bytes[0] }, 3 };
	return version_from_library(
		function_returned_constant(file, "cudnnGetVersion", 2000, 999999));
}

struct version library_version(struct elf_file *file, const char *stem)
{
	/* cudaRuntimeGetVersion wraps a small unnamed function, which holds the number. */
	if (str_eq(stem, "libcudart"))
		return version_from_cuda(
			function_stored_constant(file, "cudaRuntimeGetVersion", is_cuda_version));
	if (str_eq(stem, "libcublasLt"))
		return version_from_library(
			function_returned_constant(file, "cublasLtGetVersion", 10000, 999999));
	if (str_starts(stem, "libcudnn"))
		return cudnn_version(file, stem);
	return (struct version){ 0 };
}

struct version cudnn_built_for(struct elf_file *file)
{
	return version_from_cuda(
		function_returned_constant(file, "cudnnGetCudartVersion", 5000, 30000));
}

bool is_driver_stub(struct elf_file *file)
{
	struct elf_symbol init;

	return elf_file_symbol(file, "cuInit", &init) && init.size < 32 &&
	       function_returned_constant(file, "cuInit", STUB_STATUS, STUB_STATUS) == STUB_STATUS;
}

struct version glibc_needed_by(struct elf_file *file)
{
	struct version newest = { 0 };

	for_each (struct elf_need, need, elf_file_needed_versions(file)) {
		struct version version = version_parse(str_skip(need->version, "GLIBC_"));

		if (version_compare(version, newest) > 0)
			newest = version;
	}
	return newest;
}

/* In some files, a printf format with the same words comes before the text with the version. */
static bool keep_release(const char *text, bool starts_string, void *context)
{
	(void)starts_string;
	if (version_parse(text).count)
		*(const char **)context = str_until(text, "\n");
	return !version_parse(text).count;
}

struct version nvcc_version(const struct inventory *inventory, const char *path)
{
	struct elf_file *file = library_open(inventory, path);
	const char *release = NULL;

	elf_file_search(file, "tools, release ", 8 * (size_t)MIB, keep_release, &release);
	elf_file_close(file);
	return version_refine(version_parse(release), version_parse(str_after(release, ", V")));
}

static bool note_found(const char *text, bool starts_string, void *found)
{
	return !(*(bool *)found = starts_string || !*text);
}

const char *nvcc_variable(const struct inventory *inventory, const struct toolkit *toolkit,
                          const char *name)
{
	const char *value = env_get(inventory->machine, name);
	bool is_known = false;

	if (!value || !toolkit->nvcc)
		return "";

	struct elf_file *file = library_open(inventory, toolkit->nvcc_binary);

	elf_file_search(file, name, MIB, note_found, &is_known);
	elf_file_close(file);
	return is_known ? value : "";
}

/* Help texts mention arches too; those of nvcc's table are strings of their own. */
static bool keep_arch(const char *text, bool starts_string, void *context)
{
	size_t digits = strspn(text, "0123456789");
	size_t length = digits + (text[digits] == 'a' || text[digits] == 'f');

	if (starts_string && digits >= 2 && !text[length])
		strlist_add_new(context, str_ndup(text, length));
	return true;
}

static struct strlist nvcc_arches(const struct inventory *inventory, const char *path)
{
	struct elf_file *file = library_open(inventory, path);
	struct strlist arches = { 0 };

	elf_file_search(file, "sm_", 128 * (size_t)KIB, keep_arch, &arches);
	elf_file_close(file);
	/* Every nvcc has more arches than this, so a shorter list is not its table. */
	return arches.count >= 4 ? arches : (struct strlist){ 0 };
}

struct toolkit_arches toolkit_arches_of(const struct inventory *inventory,
                                        const struct toolkit *toolkit)
{
	struct toolkit_arches arches = { .cuda = toolkit->install.version };

	if (!toolkit->nvcc)
		return arches;
	/* nvcc keeps the names of some architectures that it has dropped. */
	for_each (const char, name, nvcc_arches(inventory, toolkit->nvcc_binary))
		if (!arch_is_retired(version_parse(name).part[0], arches.cuda))
			list_add(&arches.stated, name);
	return arches;
}
