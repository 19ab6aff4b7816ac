#include "host/toolchain.h"

#include "base/path.h"
#include "base/pool.h"
#include "host/elffile.h"

struct strlist flag_dirs(struct strlist words, const char *option)
{
	struct strlist dirs = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		const char *rest = str_skip(words.items[i], option);

		strlist_add(&dirs, rest && !*rest ? words.items[i + 1] : rest);
	}
	return dirs;
}

/* GCC drops a -I or CPATH folder that is also a system folder, and searches it with those. */
static struct strlist without(struct machine *machine, struct strlist dirs,
                              struct route system_dirs)
{
	struct strlist kept = { 0 };

	for_each (const char, dir, dirs) {
		bool is_system = false;

		for_each (struct search_dir, entry, system_dirs)
			is_system |= fs_same(machine, dir, entry->dir);
		if (!is_system)
			list_add(&kept, dir);
	}
	return kept;
}

struct route compiler_route(const struct platform *platform, enum language language,
                            struct strlist flags, struct strlist system_flags)
{
	struct machine *machine = platform->machine;
	const char *variable = language == LANGUAGE_C ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH";
	struct route system_dirs = { 0 };
	struct route route = { 0 };

	route_add(&system_dirs, system_flags, "-isystem");
	route_add(&system_dirs, env_dirs(machine, variable), variable);
	route_add(&system_dirs, platform->include_dirs, "default");
	route_add(&route, without(machine, flags, system_dirs), "-I");
	route_add(&route, without(machine, env_dirs(machine, "CPATH"), system_dirs), "CPATH");
	for_each (struct search_dir, entry, system_dirs)
		list_add(&route, entry);
	return route;
}

const struct lookup *header_on_route(struct machine *machine, struct route route,
                                     const char *header)
{
	struct lookup *lookup = MAKE(struct lookup, .name = header);

	for_each (struct search_dir, entry, route) {
		const char *path = path_join(entry->dir, header);

		if (fs_exists(machine, path) && !fs_is_dir(machine, path))
			lookup_add(lookup, machine, path, *entry);
	}
	return lookup;
}

const struct lookup *compiler_find(const struct platform *platform, enum language language,
                                   struct strlist flags, const char *header)
{
	return header_on_route(platform->machine,
	                       compiler_route(platform, language, flags, (struct strlist){ 0 }),
	                       header);
}

/*
 * GCC goes through its prefixes twice: first with the suffixes for the word size, then bare. So a
 * LIBRARY_PATH folder comes before /usr/lib only if it is itself called lib (lib64 on Red Hat).
 */
static struct route link_route(const struct platform *platform, struct strlist flags)
{
	const char *triplet = platform->processor->triplet;
	bool is_multiarch = strchr(platform->lib_token, '/');
	const char *sibling = str_eq(platform->lib_token, "lib64") ? "../lib64" : "../lib";
	struct strlist dirs = env_dirs(platform->machine, "LIBRARY_PATH");
	struct route route = { 0 };

	route_add(&route, flags, "-L");
	for_each (const char, dir, dirs) {
		const char *beside = path_join(dir, sibling);

		route_add(&route,
		          STRLIST(is_multiarch ? path_join(dir, triplet) : NULL,
		                  fs_same(platform->machine, beside, dir) ? dir : beside),
		          "LIBRARY_PATH");
	}
	route_add(&route,
	          STRLIST(path_join("/usr", platform->lib_token), is_multiarch ? "/usr/lib" : NULL),
	          "default");
	route_add(&route, platform->library_dirs, "default");
	route_add(&route, dirs, "LIBRARY_PATH");
	route_add(&route,
	          STRLIST("/usr/lib", is_multiarch ? path_join("/usr/local/lib", triplet) : NULL,
	                  "/usr/local/lib64", "/lib64", "/usr/lib64", "/usr/local/lib"),
	          "default");
	return route;
}

static bool is_linkable(const struct platform *platform, const char *path)
{
	if (!fs_exists(platform->machine, path))
		return false;

	struct elf_file *file =
		elf_file_open(platform->machine, path, platform->processor->elf_machine);

	elf_file_close(file);
	return file->status != ELF_FOREIGN && file->status != ELF_DENIED;
}

const struct lookup *linker_find(const struct platform *platform, struct strlist flags,
                                 const char *name)
{
	struct lookup *lookup = MAKE(struct lookup, .name = str_fmt("-l%s", name));
	struct strlist files =
		name[0] == ':' ? STRLIST(name + 1)
			       : STRLIST(str_fmt("lib%s.so", name), str_fmt("lib%s.a", name));

	for_each (struct search_dir, entry, link_route(platform, flags))
		for_each (const char, file, files)
			if (is_linkable(platform, path_join(entry->dir, file)))
				lookup_add(lookup, platform->machine, path_join(entry->dir, file),
				           *entry);
	return lookup;
}
