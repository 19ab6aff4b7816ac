/* Whether a consumer, and each library that it loads, has code for the target's GPUs. */
#ifndef CUDACFG_GPU_SUPPORT_H
#define CUDACFG_GPU_SUPPORT_H

#include "diagnose/process/examination.h"

void check_gpus(struct examination *exam);

#endif
