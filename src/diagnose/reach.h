/* Where a subject works, found by judging it again for other GPUs and drivers. */
#ifndef CUDACFG_REACH_H
#define CUDACFG_REACH_H

#include "diagnose/diagnose.h"

struct reach_request {
	const struct target *target;  /* the user's */
	struct finding_list findings; /* on that */
	bool has_verdict;
	/* The subject's findings on another target. */
	struct finding_list (*judge)(const struct target *target, void *context);
	void *context;
	/* Newer drivers may fail too, and which ones depends on the class of the GPU. */
	bool is_image;
};

/* With no GPU, the sentences say on which GPUs and drivers it works. With several, there is one for
 * each. */
struct strlist reach_of(const struct reach_request *request);

#endif
