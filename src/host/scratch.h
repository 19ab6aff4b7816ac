/* A private folder that programs can be run from. */
#ifndef CUDACFG_SCRATCH_H
#define CUDACFG_SCRATCH_H

#include "host/machine.h"

/* Holds off interrupts until scratch_remove(), so that Ctrl-C leaves nothing behind. */
const char *scratch_create(struct machine *machine, struct error *error);
void scratch_remove(const char *dir);

#endif
