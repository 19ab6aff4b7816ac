/* Rules about the frameworks of the Python environment. */
#ifndef CUDACFG_FRAMEWORK_FAULTS_H
#define CUDACFG_FRAMEWORK_FAULTS_H

#include "diagnose/python/python_rule.h"

/* Each judges one, and adds its consumer. `before` may be NULL. */
struct consumer *judge_framework(struct diagnosis *diagnosis, const struct framework *framework,
                                 const struct consumer *before);

#endif
