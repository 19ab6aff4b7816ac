/* The GPU code of the Python packages that are no frameworks: torchvision, flash-attn and so on. */
#ifndef CUDACFG_EXTENSION_CODE_H
#define CUDACFG_EXTENSION_CODE_H

#include "diagnose/python/python_rule.h"

/* Some packages have one library for each CUDA, and load the one for PyTorch's CUDA. */
struct strlist libraries_for_cuda(struct strlist files, struct version cuda);

/* Those of the files that have GPU code, the largest first. */
struct strlist libraries_with_code(struct machine *machine, const struct python *python,
                                   struct strlist files);

/* Those of an installed package. None are read where no verdict needs them. */
struct strlist extension_gpu_libraries(const struct diagnosis *diagnosis,
                                       const struct extension *extension);

/* For at least one such library. The GPU that fares worst speaks for the package. */
struct finding_list extension_code_findings(const struct diagnosis *diagnosis,
                                            struct consumer *consumer, struct strlist libraries);

#endif
