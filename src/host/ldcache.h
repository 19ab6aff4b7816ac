/* glibc's ld.so.cache, in its old, new and combined formats. */
#ifndef CUDACFG_LDCACHE_H
#define CUDACFG_LDCACHE_H

#include <stdint.h>

#include "base/list.h"

struct ldcache_entry {
	const char *name;
	const char *path;
	int flags;
	unsigned name_length; /* thousands of names start alike, so this is compared first */
	const char *hwcaps;   /* its folder below glibc-hwcaps, or NULL */
	uint64_t legacy_hwcap;
};

struct ldcache {
	struct ldcache_entry *entries; /* in the file's order */
	size_t count;
};

/* `bytes` must end in a NUL and outlive the result. Like the loader, this ignores a bad cache. */
struct ldcache ldcache_parse(const char *bytes, size_t length);

#endif
