/* The probe without a compiler: its source is part of cudacfg, and calls through dlsym(). */
#ifndef CUDACFG_DIRECT_H
#define CUDACFG_DIRECT_H

#include "base/list.h"

/*
 * Loads the files in order, as rpath.h describes, and probes them in one of the modes of
 * templates/probe.c. Call it only in a child: it may end the process.
 */
int direct_probe(struct strlist libraries, struct strlist rpath, const char *mode, int device);

#endif
