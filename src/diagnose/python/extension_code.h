/* The GPU code of the Python packages that are no frameworks: torchvision, flash-attn and so on. */
#ifndef CUDACFG_EXTENSION_CODE_H
#define CUDACFG_EXTENSION_CODE_H

#include "diagnose/python/python_rule.h"

/* Its libraries with GPU code, the largest first. None are read where no verdict needs them. */
struct strlist extension_gpu_libraries(const struct diagnosis *diagnosis,
                                       const struct extension *extension);

/* For at least one such library. The GPU that fares worst speaks for the package. */
struct finding_list extension_code_findings(const struct diagnosis *diagnosis,
                                            struct consumer *consumer, struct strlist libraries);

#endif
