/* The real imports before and after fix --apply, which show whether it has done harm. */
#ifndef CUDACFG_CLI_IMPORT_GUARD_H
#define CUDACFG_CLI_IMPORT_GUARD_H

#include "prove/import_trial.h"

struct import_guard {
	const struct diagnosis *diagnosis; /* as it was */
	struct step_list plan;             /* merged, with the steps that are only printed */
	struct import_trial_list before, after;
};

/* Each imports all GPU packages and their users, and says how that goes on stderr. */
void guard_look_before(struct import_guard *guard);

/* With the variables that the plan sets. Fails if a module that could be imported no longer can, or
 * if the target has become unfit. */
bool guard_look_after(struct import_guard *guard, const struct diagnosis *changed,
                      struct error *error);

/* Those of the later trials that are of packages which the plan was to repair. */
struct import_trial_list guard_repaired(const struct import_guard *guard);

/* A sentence on the imports that fail after the fix, if there are any. */
struct strlist guard_old_failures(const struct import_guard *guard);

#endif
