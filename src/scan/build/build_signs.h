/* Telling a build from an ordinary program, before it has started. */
#ifndef CUDACFG_BUILD_SIGNS_H
#define CUDACFG_BUILD_SIGNS_H

#include "host/machine.h"

/* Whether the command, or a script that it names, has a word of data/builds.cfg. */
bool looks_like_build(struct machine *machine, struct strlist command);

#endif
