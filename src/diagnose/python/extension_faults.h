/* Rules about the packages that link CUDA or a framework: torchvision, flash-attn and so on. */
#ifndef CUDACFG_EXTENSION_FAULTS_H
#define CUDACFG_EXTENSION_FAULTS_H

#include "diagnose/python/python_rule.h"

/* Returns NULL for one that has nothing to do with the GPU. */
struct consumer *judge_extension(struct diagnosis *diagnosis, const struct extension *extension,
                                 const struct consumer *leader, const struct consumer *before);

#endif
