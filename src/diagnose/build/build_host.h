/* Whether each nvcc of a configured build accepts the host compiler that it will call. */
#ifndef CUDACFG_BUILD_HOST_H
#define CUDACFG_BUILD_HOST_H

#include "diagnose/build/build_review.h"

/* A compiler that the build names is never run, so it passes if its files tell no version. */
struct finding_list review_build_host(const struct build_folder *build, const struct stack *stack);

#endif
