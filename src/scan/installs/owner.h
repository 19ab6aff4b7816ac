/* Which package a file belongs to, by the records of pip, conda and dpkg. */
#ifndef CUDACFG_OWNER_H
#define CUDACFG_OWNER_H

#include "scan/python/records.h"

enum package_system {
	PACKAGES_OF_PYTHON,
	PACKAGES_OF_CONDA,
	PACKAGES_OF_DEBIAN,
};

struct owner {
	enum package_system system;
	const char *name;      /* as its installer takes it */
	const char *version;   /* or NULL */
	const char *installer; /* "pip", "uv", "conda" or "dpkg" */
	const char *place; /* the site-packages folder or conda prefix that records it, or NULL */
};

/* The package that lists the file, which may be gone; or NULL. This reads many files. */
const struct owner *owner_of(struct machine *machine, const char *path);

#endif
