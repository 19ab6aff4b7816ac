/* fix --apply: running an environment's own installer, with a way back. */
#ifndef CUDACFG_CLI_APPLY_H
#define CUDACFG_CLI_APPLY_H

#include "diagnose/diagnose.h"

struct applied {
	bool was_started; /* false if the user said no */
	bool has_failed;
	struct step_list steps; /* that succeeded */
	const char *restore;    /* the command that undoes them, or NULL */
};

/* Those of the merged steps that cudacfg may run. It says on stderr why it leaves others. */
struct step_list steps_to_apply(const struct diagnosis *diagnosis, struct step_list steps);

/* Sets `agrees`, and asks for that unless `is_confirmed`. Fails if there is no terminal to ask on.
 */
bool ask_to_change(const char *place, bool is_confirmed, bool *agrees, struct error *error);

/* Asks unless `is_confirmed`. Fails only before anything has changed. */
bool apply_steps(const struct diagnosis *diagnosis, struct step_list steps, bool is_confirmed,
                 struct applied *applied, struct error *error);

#endif
