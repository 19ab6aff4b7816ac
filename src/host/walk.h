/* Walking a whole tree of the machine. Links are reported and never followed, so none can loop. */
#ifndef CUDACFG_WALK_H
#define CUDACFG_WALK_H

#include "host/machine.h"

/* The strings that the callbacks get last only for the call. */
struct walker {
	/* Called for each entry that is not a folder. */
	void (*visit)(void *context, const char *dir, const char *name, bool is_link);
	void (*unreadable)(void *context, const char *dir);
	/* Called now and then, and with a NULL `dir` at the end. May be NULL. */
	void (*progress)(const char *dir, size_t folders);
	void *context;
	struct strlist skip; /* real paths of folders to stay out of, besides the excluded ones */
};

/* Fails if `top` is no readable folder, or the tree is deeper than MAX_SEARCH_DEPTH. */
bool fs_walk(struct machine *machine, const char *top, const struct walker *walker,
             struct error *error);

#endif
