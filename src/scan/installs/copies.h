/* The copies of components that the scan does not read, since few commands need them. */
#ifndef CUDACFG_COPIES_H
#define CUDACFG_COPIES_H

#include "scan/installs/owner.h"

struct listed_copy {
	struct copy copy;
	struct version cuda;       /* the major that it is for, if that can be told */
	const struct owner *owner; /* or NULL */
};

LIST_OF(copy_listing, struct listed_copy);

/* Every copy on the machine, in the order of the table. These two read package records. */
struct copy_listing list_components(const struct inventory *inventory);

struct copy_listing list_copies_of(const struct inventory *inventory,
                                   const struct component *component);

/* What one file is, or NULL if it is unusable. */
struct listed_copy *copy_at(const struct inventory *inventory, const struct component *component,
                            const char *path);

/* The copy that is installed with a toolkit, going by names alone; or NULL. */
struct copy *copy_of_toolkit(struct machine *machine, const struct install *toolkit,
                             const struct component *component);

#endif
