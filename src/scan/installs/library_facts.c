#include "scan/installs/library_facts.h"

#include "base/pool.h"

static struct library_facts *read_facts(struct scan *scan, const char *path, const char *stem)
{
	struct elf_file *file = library_open(scan->inventory, path);
	struct library_facts *facts = MAKE(struct library_facts, file->status, file->soname,
	                                   .version = library_version(file, stem));

	if (str_starts(stem, "libcudnn"))
		facts->built_for = cudnn_built_for(file);
	elf_file_close(file);
	return facts;
}

/* conda and uv hard-link one file into every environment that has its package. */
const struct library_facts *scan_library_facts(struct scan *scan, const char *path,
                                               const char *stem)
{
	struct stat status;

	if (!fs_stat(scan->machine, path, &status) || status.st_nlink < 2)
		return read_facts(scan, path, stem);

	/* The size guards against the file systems whose inode numbers repeat. */
	const char *key = str_fmt("%s:%lu:%lu:%lld", stem, (unsigned long)status.st_dev,
	                          (unsigned long)status.st_ino, (long long)status.st_size);
	struct library_facts *facts = map_get(&scan->facts_by_file, key);

	if (!facts)
		map_put(&scan->facts_by_file, key, facts = read_facts(scan, path, stem));
	return facts;
}
