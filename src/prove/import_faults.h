/* From the real imports to findings with fixes, and to a proof. */
#ifndef CUDACFG_IMPORT_FAULTS_H
#define CUDACFG_IMPORT_FAULTS_H

#include "packages/resolve/resolver.h"
#include "prove/import_trial.h"

/*
 * After the trials have run. The diagnosis gains a finding for each distinct failure, and loses
 * those that a real import has refuted. The proof has a part for each trial. The resolver is
 * asked only after a failure.
 */
struct proof *import_trials_conclude(struct import_trial_list trials, struct diagnosis *diagnosis,
                                     struct resolver *resolver);

#endif
