/* Rules about the variables that name a toolkit, and the build tools that read them. */
#ifndef CUDACFG_VARIABLE_FAULTS_H
#define CUDACFG_VARIABLE_FAULTS_H

#include "diagnose/diagnose.h"

void rule_malformed_variables(struct diagnosis *diagnosis);
void rule_picks_disagree(struct diagnosis *diagnosis);

/* Changes the variable that makes the tool pick that toolkit. */
struct step *step_to_pick(const struct machine *machine, const struct pick *pick,
                          const struct toolkit *toolkit);

#endif
