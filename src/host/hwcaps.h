/* The subfolders that the loader tries in each folder of a search, which depend on the CPU. */
#ifndef CUDACFG_HWCAPS_H
#define CUDACFG_HWCAPS_H

#include "host/platform.h"

struct hwcaps {
	const char *platform;   /* what the loader puts for $PLATFORM */
	struct strlist levels;  /* the supported folders below glibc-hwcaps, best first */
	struct strlist legacy;  /* the names that glibc before 2.37 combines into subfolders */
	struct strlist subdirs; /* every subfolder in the order tried, ending with "" */
};

struct hwcaps hwcaps_detect(const struct platform *platform);

#endif
