/* The GPU code of the Python packages that are no frameworks: torchvision, flash-attn and so on. */
#ifndef CUDACFG_EXTENSION_CODE_H
#define CUDACFG_EXTENSION_CODE_H

#include "diagnose/python/python_rule.h"

struct finding_list extension_code_findings(const struct diagnosis *diagnosis,
                                            struct consumer *consumer);

#endif
