/* Private places for a while: a folder that programs can be run from, and room for large files. */
#ifndef CUDACFG_SCRATCH_H
#define CUDACFG_SCRATCH_H

#include "host/machine.h"

/* Holds off interrupts until scratch_remove(), so that Ctrl-C leaves nothing behind. */
const char *scratch_create(struct machine *machine, struct error *error);
void scratch_remove(const char *dir);

/* TMPDIR, or else the first usual place that has that much room; NULL if there is none. */
const char *scratch_place(struct machine *machine, double bytes, struct error *error);

/* A file there that has no name, and so is gone when cudacfg ends in any way. -1 on failure. */
int scratch_file(const char *dir, struct error *error);

/* A folder there for another program. A process of its own removes it, should cudacfg be killed. */
struct scratch_guard {
	const char *dir;
	pid_t pid;
	int pipe;
};

bool scratch_guard_begin(struct scratch_guard *guard, const char *parent, struct error *error);
void scratch_guard_end(const struct scratch_guard *guard);

#endif
