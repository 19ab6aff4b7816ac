/* cuDNN releases. data/cudnn.cfg explains the columns. */
#ifndef CUDACFG_CUDNN_H
#define CUDACFG_CUDNN_H

#include "catalog/table.h"

struct cudnn_release {
	const char *cudnn, *cuda;
	int lowest_sm, highest_sm;
	bool doubtful;
};

struct cudnn_family {
	const char *cudnn;
	struct strlist opens, core_opens, may_open, jit_only;
	const char *tells_gpus;
	bool long_names;
};

extern struct data_file cudnn_file;

/* The row for that version, or NULL. Versions before 8 have no family. */
const struct cudnn_release *cudnn_release_of(struct version cudnn);
const struct cudnn_family *cudnn_family_of(struct version cudnn);

/* The oldest GPU that it runs on, or 0. With `only_if_sure`, a doubtful row gives 0 too. */
int cudnn_lowest_sm(struct version cudnn, bool only_if_sure);
/* If `sm` is of a later generation than it supports, the newest GPU that it runs on; else 0. */
int cudnn_ends_before(struct version cudnn, struct version built_for, int sm);
/* The newest X.Y that matches the spec, is built for that CUDA and runs on that GPU; or unknown. */
struct version cudnn_newest_for(const char *spec, struct version cuda, int sm);

#endif
