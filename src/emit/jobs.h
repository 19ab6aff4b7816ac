/* How many compiles a build can run at once. */
#ifndef CUDACFG_JOBS_H
#define CUDACFG_JOBS_H

#include "host/machine.h"

/* At least 1, by the cores and the memory that this process may use. `threads` is nvcc's, or -1. */
int jobs_that_fit(struct machine *machine, int threads);

#endif
