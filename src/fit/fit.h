/*
 * The one decision: does this run on that target?
 *
 * A file on disk, a row of the table of releases and an install all state their needs in the same
 * way, and get the same answer. `check`, `why`, `advise` and the selection of a stack differ only
 * in what they do with a mismatch.
 */
#ifndef CUDACFG_FIT_H
#define CUDACFG_FIT_H

#include "fit/mismatch.h"

/* What something asks of a machine. A member that is left out asks nothing. */
struct needs {
	struct version cuda;     /* that it is built with */
	struct version compiler; /* the CUDA whose NVRTC compiles its kernels as it runs */
	struct version cudnn,
		cudnn_cuda; /* if it is a cuDNN: its release, and the CUDA that it is for */
	struct version glibc;

	/* Its GPU code: that of a file, or else what a table lists. */
	struct machine *machine;
	const char *file;
	const struct gpu_code *code;
};

struct fit {
	/* One for each kind, the gravest first. A GPU is named by the first that holds for it. */
	struct mismatch_list mismatches;
	bool has_code, code_is_read;
	struct version
		driver_cuda; /* that a driver must support in full to load the code that fits */
};

/* What is unknown of the target, such as its driver or a GPU's architecture, is taken to fit. */
struct fit fit_judge(const struct needs *needs, const struct target *target);

/* The gravest of its mismatches, or NULL. */
const struct mismatch *fit_worst(const struct needs *needs, const struct target *target);

/* Why the target's driver cannot run that CUDA at all, or NULL. */
const struct mismatch *fit_driver_to_cuda(struct version cuda, const struct target *target);

/* The GPUs that the target's own driver does not support. Nothing runs on those. */
struct mismatch_list fit_driver_to_gpus(const struct target *target);

/* For fit.c: the part that weighs GPU code. */
struct code_verdict {
	bool has_code;
	const struct mismatch *mismatch; /* without a target and GPUs; or NULL */
	struct version driver_cuda;
};

struct code_verdict fit_code(const struct needs *needs, struct code_target place);

#endif
