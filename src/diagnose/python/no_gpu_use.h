/* A Python environment in which nothing gets a verdict cannot pass. This says why it has none. */
#ifndef CUDACFG_NO_GPU_USE_H
#define CUDACFG_NO_GPU_USE_H

#include "diagnose/diagnose.h"

/* Call it after the verdicts. */
void require_gpu_use(struct diagnosis *diagnosis);

#endif
