/* Whether a build's architectures suit its nvcc, and the GPUs that the stack was selected for. */
#ifndef CUDACFG_BUILD_GPUS_H
#define CUDACFG_BUILD_GPUS_H

#include "diagnose/build/build_review.h"

/*
 * The build needs only `machine` and `commands`; with settings, the fixes change those. A bare
 * nvcc is looked for on this process's PATH.
 */
struct finding_list review_build_gpus(const struct build_folder *build, const struct stack *stack);

/* The rest is for build_gpus_steps.c. */

#define ARCH_OPTIONS "-arch|--gpu-architecture"
#define CODE_OPTIONS "-code|--gpu-code"
#define GENCODE_OPTIONS "-gencode|--generate-code"
#define CLANG_ARCH_OPTIONS "--cuda-gpu-arch|--offload-arch"

/* Adds those that a text such as "arch=compute_80,code=[sm_80,sm_86]" or "8.0+PTX;8.6" names. */
void arches_add_named(struct arch_list *arches, const char *text);

/* Makes a build whose commands name the architectures `stated` compile for `wanted` instead. */
struct step *step_to_set_arches(const struct build_folder *build, struct arch_list stated,
                                struct arch_list wanted);

#endif
