/*
 * The loader's cache as ldconfig would make it. NVIDIA's container toolkit runs ldconfig at each
 * start, so an image's own cache does not count.
 */
#ifndef CUDACFG_LDCONFIG_H
#define CUDACFG_LDCONFIG_H

#include "host/ldcache.h"
#include "host/platform.h"

/* A folder in ld.so.conf, and the file that lists it first. */
struct configured_dir {
	const char *dir, *file;
};

LIST_OF(configured_dir_list, struct configured_dir);

/* Only ldconfig reads those files: the loader reads the cache. */
struct configured_dir_list ldconfig_dirs(struct machine *machine);

/* Where ldconfig would first have to make the link for a SONAME, the path is that of the file. */
struct ldcache ldconfig_predict(const struct platform *platform);

#endif
