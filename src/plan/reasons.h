/* The planner's choices, and its failures, in words. */
#ifndef CUDACFG_REASONS_H
#define CUDACFG_REASONS_H

#include "plan/plan.h"

/* A sentence for each step back from the newest release, for each added pin, and for each doubt. */
struct strlist plan_reasons(const struct problem *problem, struct build_list builds);

/* For builds from another index: what they rest on, and what PyPI has instead. Else NULL. */
const char *plan_source_remark(const struct problem *problem, struct build_list builds);

#endif
