/* A change of what a project asks for. */
#ifndef CUDACFG_REVISION_H
#define CUDACFG_REVISION_H

#include "packages/listing.h"

struct amendment {
	const char *old;         /* the name of the entries that it changes; NULL if it adds one */
	struct requirement *ask; /* NULL if it takes them out */
	struct strlist beside; /* for a new one: the names of the entries that bring it, if known */
};

LIST_OF(amendment_list, struct amendment);

struct revision {
	struct amendment_list amendments;
	bool changes_index;      /* PyTorch's index for one kind of build comes, changes or goes */
	const char *index;       /* the new one, or NULL */
	const char *channel;     /* of conda's, which comes first; or NULL */
	const char *conda_cuda;  /* that pixi has to solve for; or NULL */
	const char *python_spec; /* the project's new range of Pythons, if that has to narrow; or
	                            NULL */
};

/* The listing as it would be read after the change. */
struct package_listing *revision_apply(const struct revision *revision,
                                       const struct package_listing *listing);

/* The new and changed requirements; and the names that go. */
struct strlist revision_asks(const struct revision *revision);
struct strlist revision_removals(const struct revision *revision);

/* The address of an index for one kind of build of PyTorch that the listing uses; or NULL. */
const char *listing_tagged_index(const struct package_listing *listing);

#endif
