/*
 * glibc's search for one library, replayed: RPATH, LD_LIBRARY_PATH, RUNPATH, ld.so.cache, then the
 * default folders. process.h builds whole processes on it. The rules are those of elf/dl-load.c and
 * elf/dl-cache.c, and tests/loader_property.py holds them to the real loader.
 */
#ifndef CUDACFG_LOADER_H
#define CUDACFG_LOADER_H

#include "host/elffile.h"
#include "host/hwcaps.h"
#include "host/ldcache.h"
#include "host/lookup.h"

struct loader {
	struct machine *machine;
	const struct platform *platform;
	struct hwcaps hwcaps;
	struct ldcache cache;
	const char *library_path; /* LD_LIBRARY_PATH, or NULL */
	struct map *lists; /* each search list that was met -> the folders of it that exist */
};

LIST_OF(object_list, struct object);

/* A program or library in a process. */
struct object {
	struct elf_file *file;
	const char *origin;
	const struct object *parent; /* who asked for it; NULL for the program */
	const struct lookup *lookup; /* that found it; NULL for the program */
	struct object_list needs;    /* those of its dependencies that are loaded */
	bool lacks_library;          /* other than the driver's */
};

const struct loader *loader_prepare(struct machine *machine, const struct platform *platform);

/*
 * Searches for `name` on behalf of `requester`, or of a program with no paths of its own if that
 * is NULL. Returns the winner, closed, or NULL. Only with `want_shadowed` does it search on.
 */
struct elf_file *loader_search(const struct loader *loader, const struct object *requester,
                               const char *name, bool want_shadowed, struct lookup *lookup);

/* What a program with no paths of its own gets. */
const struct lookup *loader_find(const struct loader *loader, const char *name);

/* The folders that hold the cache's libraries whose names start with `prefix`. */
struct strlist loader_cached_dirs(const struct loader *loader, const char *prefix);

#endif
