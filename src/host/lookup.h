/* The outcome of one replayed search, by the compiler, the linker or the loader. */
#ifndef CUDACFG_LOOKUP_H
#define CUDACFG_LOOKUP_H

#include "host/machine.h"

struct lookup {
	const char *name;
	const char *path; /* the winner, or NULL */
	const char *via;  /* the rule that gave it: a variable, "rpath", "default" and so on */
	const char *dir;  /* the entry of that rule's list */
	struct strlist shadowed; /* other files that the same search would have reached later */
	const char *displaced;   /* the first of them on the requester's own RUNPATH or RPATH */
	const char *fatal;       /* a sentence about a bad file that ends the search, or NULL */
	const char *fatal_path;  /* that file */
};

/* One folder of a search, and the rule that put it there. */
struct search_dir {
	const char *dir;
	const char *via;
};

LIST_OF(route, struct search_dir);

void route_add(struct route *route, struct strlist dirs, const char *via);

/* Records a file that the search has reached: the first one wins, and the others are shadowed. */
void lookup_add(struct lookup *lookup, struct machine *machine, const char *path,
                struct search_dir from);

#endif
