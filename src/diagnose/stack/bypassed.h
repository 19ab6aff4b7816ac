/*
 * The rule for a requirement that only another stack meets. Selection passes over an install that
 * misses it, but the next build does not: it takes what the active environment has.
 */
#ifndef CUDACFG_BYPASSED_H
#define CUDACFG_BYPASSED_H

#include "diagnose/diagnose.h"

void rule_bypassed_installs(struct diagnosis *diagnosis);

#endif
