/* A process that is running, read from /proc. */
#ifndef CUDACFG_RUNNING_H
#define CUDACFG_RUNNING_H

#include "replay/process.h"

struct running_process {
	int pid;
	const char *name;
	/* Each mapped library is a load. One that `replaced` lists has no usable file. */
	const struct process *process;
	struct strlist replaced;    /* the mapped paths that now name another file, or none */
	struct strlist environment; /* that it started with; none if that cannot be read */
};

const struct running_process *running_process_read(const struct loader *loader, int pid,
                                                   struct error *error);

#endif
