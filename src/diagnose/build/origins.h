/* Where a watched build got the path of another install from, and how to build without it. */
#ifndef CUDACFG_ORIGINS_H
#define CUDACFG_ORIGINS_H

#include "diagnose/build/observed.h"

/*
 * Looks in the command, our environment and the project's files. Adds each place to the evidence,
 * and a fix that leads to the stack instead. Returns whether there was any.
 */
bool blame_origins(struct finding *finding, const struct observed *observed);

#endif
