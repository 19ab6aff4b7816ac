/* fix --apply: running an environment's own installer, with a way back. */
#ifndef CUDACFG_CLI_APPLY_H
#define CUDACFG_CLI_APPLY_H

#include <time.h>

#include "diagnose/diagnose.h"

struct applied {
	bool was_started;       /* false if the user said no */
	bool has_failed;        /* and so was rolled back */
	struct step_list steps; /* that are in effect */
	const char *restore;    /* the command that undoes them, or NULL */
};

/* Those of the merged steps that cudacfg may run. It says on stderr why it leaves others. */
struct step_list steps_to_apply(const struct diagnosis *diagnosis, struct step_list steps);

/* What the caller does while the snapshot is there: before the steps, and after them. */
struct apply_watch {
	void (*before)(void *context);
	bool (*after)(void *context, struct error *error); /* a failure rolls the fix back */
	void *context;
};

/*
 * Asks unless `is_confirmed`. Fails only before anything has changed, as when the environment has
 * changed since `examined_at`.
 */
bool apply_steps(const struct diagnosis *diagnosis, struct timespec examined_at,
                 struct step_list steps, bool is_confirmed, struct apply_watch watch,
                 struct applied *applied, struct error *error);

#endif
