/* The probe without a compiler: its source is part of cudacfg, and calls through dlsym(). */
#ifndef CUDACFG_PROVE_DIRECT_H
#define CUDACFG_PROVE_DIRECT_H

#include "base/list.h"

/* Loads the files in order and probes them. Call it only in a child: it may end the process. */
int direct_probe(struct strlist libraries, bool with_gpu, int device);

#endif
