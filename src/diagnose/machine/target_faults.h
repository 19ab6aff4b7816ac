/* Rules about a target that options or a report describe. */
#ifndef CUDACFG_TARGET_FAULTS_H
#define CUDACFG_TARGET_FAULTS_H

#include "diagnose/diagnose.h"

void rule_target_driver(struct diagnosis *diagnosis);
void rule_stack_fits_target(struct diagnosis *diagnosis);

#endif
