#include "host/loader.h"

#include <ctype.h>
#include <errno.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "host/ldconfig.h"

enum {
	/* On a list longer than this, reading each folder once beats asking it for every name. */
	MANY_FOLDERS = 32
};

/* A folder of a search list, or one of its subfolders, that exists. */
struct place {
	const char *dir;
	const char *entry;             /* of the list */
	const struct listing *listing; /* on a long list; or NULL */
};

LIST_OF(place_list, struct place);

const struct loader *loader_prepare(struct machine *machine, const struct platform *platform)
{
	struct loader *loader =
		MAKE(struct loader, machine, platform, hwcaps_detect(platform),
	             .library_path = env_get(machine, "LD_LIBRARY_PATH"), .lists = NEW(struct map));
	struct strbuf cache;

	if (machine->tree)
		loader->cache = ldconfig_predict(platform);
	else if (fs_read(machine, "/etc/ld.so.cache", MAX_LOADER_CACHE, &cache, NULL))
		loader->cache = ldcache_parse(strbuf_text(&cache), cache.length);
	return loader;
}

/* What follows $NAME or ${NAME} at `at`, or NULL. */
static const char *skip_token(const char *at, const char *name)
{
	bool braced = at[1] == '{';
	const char *end = str_skip(at + 1 + braced, name);

	if (!end || braced)
		return str_skip(end, "}");
	return isalnum((unsigned char)*end) || *end == '_' ? NULL : end;
}

static const char *expand_tokens(const struct loader *loader, const char *text, const char *origin)
{
	const char *tokens[][2] = { { "ORIGIN", origin },
		                    { "LIB", loader->platform->lib_token },
		                    { "PLATFORM", loader->hwcaps.platform } };
	struct strbuf expanded = { 0 };

	while (*text) {
		const char *end = NULL;

		for (size_t i = 0; *text == '$' && !end && i < ARRAY_SIZE(tokens); i++)
			if ((end = skip_token(text, tokens[i][0])))
				strbuf_add(&expanded, tokens[i][1]);
		if (!end)
			strbuf_add_char(&expanded, *text);
		text = end ? end : text + 1;
	}

	const char *path = path_tidy(path_join(loader->machine->cwd, strbuf_text(&expanded)));

	/* A folder with ".." in its path gets its real name, which is easier to read. */
	return str_has(path, "/../") && fs_is_dir(loader->machine, path)
	               ? fs_real(loader->machine, path)
	               : path;
}

struct search {
	const struct loader *loader;
	struct lookup *lookup;
	struct elf_file *winner;
	bool want_shadowed;
};

static bool is_over(const struct search *search)
{
	return search->lookup->fatal || (search->winner && !search->want_shadowed);
}

static enum elf_status try_file(struct search *search, const char *path, struct search_dir place)
{
	const struct loader *loader = search->loader;
	struct lookup *lookup = search->lookup;

	/* Only the kernel can follow the links below /proc. */
	if (!fs_exists(loader->machine, path) && errno == ENOENT &&
	    !str_matches(path, "/proc/*|/dev/*"))
		return ELF_ABSENT;

	struct elf_file *file =
		elf_file_open(loader->machine, path, loader->platform->processor->elf_machine);

	elf_file_close(file);
	if (file->status == ELF_USABLE) {
		lookup_add(lookup, loader->machine, path, place);
		if (!search->winner)
			search->winner = file;
	} else if (file->status >= ELF_NOT_ELF && !search->winner) {
		lookup->fatal = str_fmt("%s %s", path, elf_status_text(file->status));
		lookup->fatal_path = path;
	}
	return file->status;
}

/* As the loader does, this finds out once which of the many possible folders exist. */
static struct place_list *places_of(const struct loader *loader, struct strlist entries)
{
	struct machine *machine = loader->machine;
	struct place_list *places = NEW(struct place_list);
	struct map seen = { 0 };

	for_each (const char, entry, entries) {
		if (!map_first_visit(&seen, entry) || !fs_exists(machine, entry))
			continue;

		/* A wheel's folder is small, and is asked for the libraries of all the other
		 * wheels. */
		bool is_worth_listing =
			entries.count > MANY_FOLDERS || str_has(entry, "-packages/");
		const struct listing *top = is_worth_listing ? fs_list(machine, entry, "") : NULL;

		for_each (const char, subdir, loader->hwcaps.subdirs) {
			if (*subdir && (!listing_may_have(top, subdir) ||
			                !fs_exists(machine, path_join(entry, subdir))))
				continue;
			list_add(places, MAKE(struct place, path_join(entry, subdir), entry,
			                      *subdir ? NULL : top));
		}
	}
	return places;
}

static void try_places(struct search *search, struct place_list places, const char *via)
{
	const char *name = search->lookup->name;

	for_each (struct place, place, places) {
		if (is_over(search))
			return;
		if (!listing_may_have(place->listing, name))
			continue;

		enum elf_status status = try_file(search, path_join(place->dir, name),
		                                  (struct search_dir){ place->entry, via });

		/* After an unexpected error in the folder itself, the loader abandons the list. */
		if (status == ELF_UNOPENABLE && place->dir == place->entry)
			return;
	}
}

static struct place_list places_in_list(const struct loader *loader, const char *list,
                                        const char *origin, const char *via)
{
	struct map *by_origin = map_get(loader->lists, list);
	const char *key = str_fmt("%s %s", via, strchr(list, '$') ? origin : "");

	if (!by_origin)
		map_put(loader->lists, list, by_origin = NEW(struct map));
	if (!map_get(by_origin, key)) {
		struct strlist entries = { 0 };

		for_each (const char, entry, path_list_split(via, list))
			list_add(&entries, expand_tokens(loader, entry, origin));
		map_put(by_origin, key, places_of(loader, entries));
	}
	return *(struct place_list *)map_get(by_origin, key);
}

static void try_list(struct search *search, const char *list, const char *origin, const char *via)
{
	if (list && !is_over(search))
		try_places(search, places_in_list(search->loader, list, origin, via), via);
}

static bool is_ours(const struct loader *loader, const struct ldcache_entry *entry)
{
	return entry->flags == loader->platform->processor->cache_flags;
}

/* An entry from a legacy subfolder counts if the loader would try that subfolder. */
static bool legacy_is_supported(const struct loader *loader, const struct ldcache_entry *entry)
{
	const char *dir = path_dir(entry->path);

	for (int bits = __builtin_popcountll(entry->legacy_hwcap); bits;
	     bits--, dir = path_dir(dir))
		if (!strlist_has(loader->hwcaps.legacy, path_name(dir)))
			return false;
	return true;
}

/* The cache's paths for a name, best first. The loader tries only the first. */
static struct strlist cached_paths(const struct loader *loader, const char *name)
{
	const struct ldcache *cache = &loader->cache;
	size_t length = strlen(name);
	struct strlist paths = { 0 };
	LIST_OF(entry_list, struct ldcache_entry) entries = { 0 };

	for (size_t i = 0; i < cache->count; i++)
		if (cache->entries[i].name_length == length &&
		    strcmp(cache->entries[i].name, name) == 0 &&
		    is_ours(loader, &cache->entries[i]))
			list_add(&entries, &cache->entries[i]);
	for_each (const char, level, loader->hwcaps.levels)
		for_each (struct ldcache_entry, entry, entries)
			if (str_eq(entry->hwcaps, level))
				list_add(&paths, entry->path);
	for_each (struct ldcache_entry, entry, entries)
		if (!entry->hwcaps && legacy_is_supported(loader, entry))
			list_add(&paths, entry->path);
	return paths;
}

static bool is_below_default_dir(const struct loader *loader, const char *path)
{
	for_each (const char, dir, loader->platform->library_dirs)
		if (path_within(path, dir))
			return true;
	return false;
}

static void try_system(struct search *search, bool no_default_dirs)
{
	const struct loader *loader = search->loader;

	if (is_over(search))
		return;
	for_each (const char, path, cached_paths(loader, search->lookup->name)) {
		if (!no_default_dirs || !is_below_default_dir(loader, path))
			try_file(search, path,
			         (struct search_dir){ path_dir(path), "ld.so.cache" });
		if (!search->winner || is_over(search))
			break;
	}
	if (!no_default_dirs)
		try_list(search, strlist_join(loader->platform->library_dirs, ":"), "/", "default");
}

static void try_everywhere(struct search *search, const struct object *requester)
{
	const struct object *program = requester;
	const char *runpath = requester ? requester->file->runpath : NULL;

	/* RPATH is inherited. RUNPATH cancels its owner's, and the requester's cancels all. */
	for (const struct object *object = requester; object; object = object->parent) {
		if (!runpath && !object->file->runpath)
			try_list(search, object->file->rpath, object->origin, "rpath");
		program = object;
	}
	try_list(search, search->loader->library_path, program ? program->origin : "/nonexistent",
	         "LD_LIBRARY_PATH");
	if (runpath)
		try_list(search, runpath, requester->origin, "runpath");
	try_system(search, requester && requester->file->no_default_dirs);
}

struct elf_file *loader_search(const struct loader *loader, const struct object *requester,
                               const char *name, bool want_shadowed, struct lookup *lookup)
{
	struct search search = { .loader = loader,
		                 .lookup = lookup,
		                 .want_shadowed = want_shadowed };

	*lookup = (struct lookup){ .name = name };
	if (strchr(name, '/')) {
		const char *path = expand_tokens(loader, name, requester ? requester->origin : "/");

		try_file(&search, path, (struct search_dir){ path_dir(path), "path" });
	} else {
		try_everywhere(&search, requester);
	}
	return search.winner;
}

const struct lookup *loader_find(const struct loader *loader, const char *name)
{
	struct lookup *lookup = NEW(struct lookup);

	loader_search(loader, NULL, name, true, lookup);
	return lookup;
}

struct strlist loader_cached_dirs(const struct loader *loader, const char *prefix)
{
	struct strlist dirs = { 0 };

	for (size_t i = 0; i < loader->cache.count; i++) {
		const struct ldcache_entry *entry = &loader->cache.entries[i];

		if (is_ours(loader, entry) && str_starts(entry->name, prefix))
			strlist_add_new(&dirs, path_dir(entry->path));
	}
	return dirs;
}
