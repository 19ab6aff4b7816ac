/* The nvcc that a build will really call, which need not be the selected stack's. */
#ifndef CUDACFG_NVCC_IN_USE_H
#define CUDACFG_NVCC_IN_USE_H

#include "diagnose/diagnose.h"

void rule_nvcc_in_use(struct diagnosis *diagnosis);

/* Sets the shell's variables for the stack that those options of cudacfg's select. */
struct step *step_to_source(const struct diagnosis *diagnosis, struct strlist options);

/* The `cudacfg run` that does the same for one command. */
const char *run_command_text(const struct diagnosis *diagnosis, struct strlist options);

#endif
