#include "host/ldconfig.h"

#include "base/path.h"
#include "base/pool.h"
#include "host/elffile.h"

static void read_configuration(struct machine *machine, const char *path, struct map *seen,
                               struct configured_dir_list *dirs)
{
	if (!fs_exists(machine, path) || !map_first_visit(seen, fs_real(machine, path)))
		return;
	for_each (const char, raw, fs_read_lines(machine, path)) {
		const char *line = str_trim(str_until(raw, "#"));

		if (line[0] == '/' && map_first_visit(seen, line))
			list_add(dirs, MAKE(struct configured_dir, line, path));
		if (!str_matches(line, "include[ \t]*"))
			continue;
		for_each (const char, pattern, strlist_split(line + strlen("include"), " \t"))
			for_each (const char, included, fs_glob(machine, path_dir(path), pattern))
				read_configuration(machine, included, seen, dirs);
	}
}

struct configured_dir_list ldconfig_dirs(struct machine *machine)
{
	struct configured_dir_list dirs = { 0 };

	read_configuration(machine, "/etc/ld.so.conf", &(struct map){ 0 }, &dirs);
	return dirs;
}

LIST_OF(entry_list, struct ldcache_entry);

/* Of a folder's files for one name, the newest counts, unless another has that very name. */
static void add_entry(struct entry_list *entries, struct map *in_dir, struct ldcache_entry entry)
{
	struct ldcache_entry *known = map_get(in_dir, entry.name);

	if (!known) {
		entry.name_length = (unsigned)strlen(entry.name);
		list_add(entries, COPY(&entry));
		map_put(in_dir, entry.name, entries->items[entries->count - 1]);
	} else if (!str_eq(path_name(known->path), entry.name) &&
	           (str_eq(path_name(entry.path), entry.name) ||
	            strverscmp(entry.path, known->path) > 0)) {
		known->path = entry.path;
	}
}

static void add_dir(const struct platform *platform, const char *dir, struct entry_list *entries)
{
	int flags = platform->processor->cache_flags;
	struct map in_dir = { 0 };

	for_each (const char, name, fs_list(platform->machine, dir, "lib|ld-")->names) {
		const char *path = str_has(name, ".so") ? path_join(dir, name) : NULL;
		struct elf_file *file = path ? elf_file_open(platform->machine, path,
		                                             platform->processor->elf_machine)
		                             : NULL;

		if (!file || file->status != ELF_USABLE)
			continue;
		elf_file_close(file);
		add_entry(
			entries, &in_dir,
			(struct ldcache_entry){ str_or(file->soname, name), path, .flags = flags });
		/* The link that a linker takes is listed too. */
		if (str_ends(name, ".so") && str_starts(file->soname, name))
			add_entry(entries, &in_dir,
			          (struct ldcache_entry){ name, path, .flags = flags });
	}
}

struct ldcache ldconfig_predict(const struct platform *platform)
{
	struct strlist dirs = { 0 };
	struct entry_list entries = { 0 };
	struct map seen = { 0 };

	for_each (struct configured_dir, listed, ldconfig_dirs(platform->machine))
		list_add(&dirs, listed->dir);
	strlist_add_all(&dirs, platform->library_dirs);
	for_each (const char, dir, dirs)
		if (fs_is_dir(platform->machine, dir) &&
		    map_first_visit(&seen, fs_real(platform->machine, dir)))
			add_dir(platform, dir, &entries);

	struct ldcache cache = { .entries =
		                         pool_alloc(entries.count * sizeof(struct ldcache_entry)) };

	for_each (struct ldcache_entry, entry, entries)
		cache.entries[cache.count++] = *entry;
	return cache;
}
