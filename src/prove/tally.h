/* The results of one stage or part on each GPU, and the worst of them. */
#ifndef CUDACFG_TALLY_H
#define CUDACFG_TALLY_H

#include "prove/proof.h"

struct outcome {
	enum stage_status status;
	const char *detail;
	const char *output;   /* what else the child printed */
	const char *free_mib; /* the GPU's free memory after a failure, or NULL */
};

/* A zeroed tally is empty. */
struct tally {
	struct outcome worst;
	struct strlist lines;
};

/*
 * Records the outcome, also in the device. An error that comes from the GPU being in use or full
 * is recorded as busy, and not as a failure.
 */
void tally_add(struct tally *tally, struct device_result *device, struct outcome outcome);

/* The GPUs on which nothing has gone wrong so far. */
struct device_list devices_passed(struct device_list devices);

/* Adds a warning that names the busy GPUs, if there are any. */
void report_busy_devices(struct proof *proof);

#endif
