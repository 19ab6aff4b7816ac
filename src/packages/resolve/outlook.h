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
	const struct package_listing *locked; /* up to date or not; or NULL */
	struct strlist paths;
	struct requirement_list further; /* that the caller adds to what the files ask for */
	struct strlist remarks;          /* sentences on the choices that were made */
};

/* The caller sets `resolver` and `knows_python`, and may set `locked` to versions that are to be
 * kept where they fit. For `blank` and `paths`, see manifest_read(). */
bool outlook_make(struct outlook *outlook, const struct package_listing *blank,
                  struct strlist paths, struct error *error);

/* What its tool resolves: `asked`, with the extras and groups that are locked with the chosen ones.
 */
const struct package_listing *outlook_whole(const struct outlook *outlook);

/* The exact listing if there is one, and else what the files ask for. */
const struct package_listing *outlook_listing(const struct outlook *outlook);

#endif
