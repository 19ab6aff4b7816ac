/* What a consumer that compiles its own code against cuDNN asks of a stack. */
#ifndef CUDACFG_NEED_H
#define CUDACFG_NEED_H

#include "scan/inventory.h"

struct need {
	const char *consumer; /* its name and version */
	const char *cudnn;    /* a spec of the cuDNNs that it compiles against */
	const char *nvcc; /* a spec of the toolkits whose nvcc it can use; NULL if it uses none */

	bool is_binding; /* take no other cuDNN; otherwise the need only ranks the stacks */
};

/* Why the consumer cannot compile against that cuDNN, or NULL. */
const char *need_objection(struct machine *machine, const struct need *need,
                           const struct cudnn *cudnn);

#endif
