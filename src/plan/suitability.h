/* Whether a build works on a target, and whether two builds can share an environment. */
#ifndef CUDACFG_SUITABILITY_H
#define CUDACFG_SUITABILITY_H

#include "fit/fit.h"
#include "plan/build.h"

/* Why an installer would not take the build, or NULL. What is not known does not count. */
const struct mismatch *build_mismatch_to_install(const struct build *build,
                                                 const struct target *target,
                                                 struct version python);

/* Why it would not use the target's GPUs, or only through PTX; or NULL. */
const struct mismatch *build_mismatch_to_run(const struct build *build,
                                             const struct target *target);

/* The same for that release of cuDNN, built for that CUDA. */
const struct mismatch *cudnn_release_mismatch(struct version cudnn, struct version cuda,
                                              const struct target *target);

/* mismatch_text(), as it is said of the build that has or brings the mismatch. */
const char *build_mismatch_text(const struct mismatch *mismatch);

/*
 * The newest release of cuDNN's wheel that the spec allows and that runs on the GPUs of the target
 * `gpus`, unless that is NULL. NULL if there is none.
 */
const struct release *cudnn_wheel_for(const char *name, const char *spec, const char *processor,
                                      const struct target *gpus);

/* Why an installer refuses the two together, as a sentence without its full stop; or NULL. */
const char *builds_refused(const struct build *a, const struct build *b);

/* The same for all that keeps them from working in one environment. */
const char *builds_clash(const struct build *a, const struct build *b);

#endif
