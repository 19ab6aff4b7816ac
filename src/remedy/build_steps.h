/* Steps that replace a framework or a program with a build that the target can run. */
#ifndef CUDACFG_BUILD_STEPS_H
#define CUDACFG_BUILD_STEPS_H

#include "remedy/step.h"

/* For a build that the target cannot run, and for one without CUDA. */
struct step_list advice_other_build(const struct inventory *inventory,
                                    const struct framework *framework);

/* Another build of a program or library, with code for the target's GPUs. `python` may be NULL. */
struct step_list advice_code_of(const struct inventory *inventory, const struct python *python,
                                const char *path);

#endif
