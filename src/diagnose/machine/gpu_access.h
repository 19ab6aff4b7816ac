/* The rule about why no GPU is visible. */
#ifndef CUDACFG_GPU_ACCESS_H
#define CUDACFG_GPU_ACCESS_H

#include "diagnose/diagnose.h"

void rule_gpu_visible(struct diagnosis *diagnosis);

#endif
