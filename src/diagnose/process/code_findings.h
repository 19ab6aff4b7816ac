/* The findings and fixes for a file whose GPU code does not suit the target's GPUs. */
#ifndef CUDACFG_CODE_FINDINGS_H
#define CUDACFG_CODE_FINDINGS_H

#include "diagnose/process/examination.h"

/* A file of the process. */
struct code_file {
	struct examination *exam;
	const char *path;
	const struct load *load; /* NULL for the consumer's own file */
	enum severity severity;  /* of having no code */
};

/* Passes over the kinds of mismatch that are not about the one file. */
void report_code_mismatch(struct code_file file, const struct mismatch *mismatch);

/*
 * Beside a GPU that will do, hiding those before `lowest` is a smaller change than another build.
 * If that is so, it becomes the finding's fix, and the examination goes on without them.
 */
bool try_hiding_old_gpus(struct examination *exam, struct finding *finding, int lowest);

#endif
