/* Rules about where the searches of a build with no flags of its own end. */
#ifndef CUDACFG_SEARCHES_H
#define CUDACFG_SEARCHES_H

#include "diagnose/diagnose.h"

void rule_shadowed_stack(struct diagnosis *diagnosis);
void rule_mixed_parts(struct diagnosis *diagnosis);
void rule_searches_disagree(struct diagnosis *diagnosis);
void rule_runtime_disagrees(struct diagnosis *diagnosis);
void rule_half_visible(struct diagnosis *diagnosis);

#endif
