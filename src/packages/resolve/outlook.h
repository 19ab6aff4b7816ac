/* What an install from a project's files would bring: read, resolved where need be, for one Python.
 */
#ifndef CUDACFG_OUTLOOK_H
#define CUDACFG_OUTLOOK_H

#include "packages/files/manifest.h"
#include "packages/resolve/resolver.h"

struct outlook {
	struct resolver *resolver;
	const struct package_listing *asked;
	struct resolution resolution; /* a lock file's own, if it has one that is up to date */
	const char *file;             /* that it rests on; NULL if a folder has none */
	bool knows_python;            /* the user has chosen the Python */
	struct strlist remarks;       /* sentences on the choices that were made */
};

/* The caller sets `resolver` and `knows_python`. For `blank` and `paths`, see manifest_read(). */
bool outlook_make(struct outlook *outlook, const struct package_listing *blank,
                  struct strlist paths, struct error *error);

/* The exact listing if there is one, and else what the files ask for. */
const struct package_listing *outlook_listing(const struct outlook *outlook);

#endif
