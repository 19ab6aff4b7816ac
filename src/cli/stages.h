/* Showing stages as they end: those of a proof, and the real imports. */
#ifndef CUDACFG_CLI_STAGES_H
#define CUDACFG_CLI_STAGES_H

#include "cli/cli.h"
#include "prove/import_trial.h"

/* A line with its name and status, and the output of a failure. */
void print_stage(FILE *stream, const struct stage *stage);

/* Prints a sum and each that does not pass, or all if `verbose`. `stream` may be NULL. */
void imports_try(struct import_trial_list trials, const struct diagnosis *diagnosis, int seconds,
                 FILE *stream, bool verbose);

/* import_trials_conclude(), with the context's resolver. */
struct proof *conclude_imports(const struct context *context, struct diagnosis *diagnosis,
                               struct import_trial_list trials);

#endif
