/* Showing stages as they end: those of a proof, and the real imports. */
#ifndef CUDACFG_CLI_STAGES_H
#define CUDACFG_CLI_STAGES_H

#include "prove/import_trial.h"

/* A line with its name and status, and the output of a failure. */
void print_stage(FILE *stream, const struct stage *stage);

/* Prints each that does not pass to `stream`, or all if `verbose`, and a sum. With NULL, nothing.
 */
void imports_try(struct import_trial_list trials, const struct diagnosis *diagnosis, int seconds,
                 FILE *stream, bool verbose);

#endif
