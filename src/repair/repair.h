/* Fixes that the installer has accepted, for a list and for an environment. */
#ifndef CUDACFG_REPAIR_H
#define CUDACFG_REPAIR_H

#include "repair/search.h"

struct repair {
	const struct outlook *outlook; /* of a list; NULL for an environment */
	struct revision revision;      /* of a list; it may be empty */
	struct step_list steps;        /* that say the same in words */
	bool is_confirmed;
	bool is_complete;       /* it is confirmed, and leaves no error */
	struct strlist remarks; /* sentences on the choices, and on what was not confirmed */
};

/* Each gives steps to the findings that other releases would cure. NULL if there is no such
 * finding. */
struct repair *repair_list(const struct list_review *review, bool pypi_only);
struct repair *repair_environment(struct diagnosis *diagnosis, struct resolver *resolver);

/* What is installed there, as an exact listing. */
struct package_listing *installed_listing(const struct inventory *inventory,
                                          const struct python *python);

/* Whether the index that a package of the inventory's Python came from has a later release. */
bool has_newer_release(struct resolver *resolver, const struct inventory *inventory,
                       const struct package *package);

/* For the parts of this module: what a search has to say. */
struct repair *repair_from(const struct search_result *result, bool has_plan);

#endif
