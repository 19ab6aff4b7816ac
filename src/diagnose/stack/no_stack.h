/* Rules about the installs that selection has ruled out, and about there being no stack at all. */
#ifndef CUDACFG_NO_STACK_H
#define CUDACFG_NO_STACK_H

#include "diagnose/diagnose.h"

void rule_no_stack(struct diagnosis *diagnosis);
void rule_unfit_installs(struct diagnosis *diagnosis);

/* The fault that findings of that id share when they blame something inside one install. */
struct fault fault_in_install(const struct install *install, const char *id);

#endif
