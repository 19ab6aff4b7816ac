/* Whether a build works on a target, and whether two builds can share an environment. */
#ifndef CUDACFG_SUITABILITY_H
#define CUDACFG_SUITABILITY_H

#include "plan/build.h"
#include "scan/gpu/target.h"

/* A misfit is the reason why a build does not suit. Kinds after MISFIT_ONLY_PTX rule it out. */
enum misfit_kind {
	MISFIT_NONE,
	MISFIT_ONLY_PTX, /* it works, but the driver has to compile its code */
	MISFIT_PYTHON,
	MISFIT_GLIBC,
	MISFIT_CPU,
	MISFIT_CODE,
	MISFIT_DRIVER,
	MISFIT_LIMIT, /* it needs what is ruled out, or cannot be had */
	MISFIT_CLASH, /* with another build; the predicate is a whole sentence */
};

struct misfit {
	enum misfit_kind kind;
	const char *predicate; /* what is said of the build: "has no code for the V100" */
	const char *quality;   /* what a better one has: "with code for the V100" */
	struct gpu *gpu;       /* if it concerns only this one */
};

/* Why an installer would not take the build. What is not known of the target does not count. */
struct misfit misfit_to_install(const struct build *build, const struct target *target,
                                struct version python);

/* Why it would not use the target's GPUs. */
struct misfit misfit_to_run(const struct build *build, const struct target *target);

/* Why that release of cuDNN, built for that CUDA, would not. */
struct misfit misfit_of_cudnn(struct version cudnn, struct version cuda,
                              const struct target *target);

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
