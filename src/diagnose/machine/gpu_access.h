/* Rules about the GPUs: why none is visible, and which of them the stack's code does not reach. */
#ifndef CUDACFG_GPU_ACCESS_H
#define CUDACFG_GPU_ACCESS_H

#include "diagnose/diagnose.h"

void rule_gpu_visible(struct diagnosis *diagnosis);
void rule_gpus_left_out(struct diagnosis *diagnosis);
void rule_arch_fits_gpu(struct diagnosis *diagnosis);
void rule_stack_has_only_ptx(struct diagnosis *diagnosis);

#endif
