/* The findings and fixes for a file whose GPU code falls short of the target's GPUs. */
#ifndef CUDACFG_CODE_FINDINGS_H
#define CUDACFG_CODE_FINDINGS_H

#include "diagnose/process/examination.h"

/* However many of its files do not suit a GPU, that is one fault. */
#define CAUSE_OLD_GPU "an old GPU"
#define CAUSE_NEW_GPU "a new GPU"

/* One file, and those of the target's GPUs that its code fits equally well. */
struct shortfall {
	struct examination *exam;
	const char *path;
	const struct load *load; /* NULL for the consumer's own file */
	enum severity severity;  /* of having no code */
	struct gpu_list gpus;
	struct code_verdict verdict; /* for the first of them */
};

/* Reports what the verdict's fit calls for. For a cubin, that is that only few parts have one. */
void shortfall_report(const struct shortfall *shortfall);

/* For a cuDNN that NVIDIA supports on no GPU after `highest`, or if that is 0, before `lowest`. */
void shortfall_report_cudnn(const struct shortfall *shortfall, int lowest, int highest);

/*
 * Beside a GPU that will do, hiding those before `lowest` is a smaller change than another build.
 * If that is so, it becomes the finding's fix, and the examination goes on without them.
 */
bool try_hiding_old_gpus(struct examination *exam, struct finding *finding, int lowest);

#endif
