/* Rules about the GPUs that the selected stack, or the code that it builds, does not serve well. */
#ifndef CUDACFG_STACK_GPUS_H
#define CUDACFG_STACK_GPUS_H

#include "diagnose/diagnose.h"

void rule_gpus_left_out(struct diagnosis *diagnosis);
void rule_arch_fits_gpu(struct diagnosis *diagnosis);
void rule_stack_has_only_ptx(struct diagnosis *diagnosis);

#endif
