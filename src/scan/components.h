/* Every copy of every component on the machine, for `detect --verbose` and the JSON. */
#ifndef CUDACFG_SCAN_COMPONENTS_H
#define CUDACFG_SCAN_COMPONENTS_H

#include "scan/owner.h"

struct listed_copy {
	struct copy copy;
	struct version cuda;       /* the major that it is for, if that can be told */
	const struct owner *owner; /* or NULL */
};

LIST_OF(copy_listing, struct listed_copy);

/* In the order of the table. This reads package records, so it is not part of the scan. */
struct copy_listing list_components(const struct inventory *inventory);

#endif
