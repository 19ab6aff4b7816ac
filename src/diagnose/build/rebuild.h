/* The command that repeats a watched build, so that nothing of the last one is kept. */
#ifndef CUDACFG_REBUILD_H
#define CUDACFG_REBUILD_H

#include "diagnose/build/observed.h"

struct rebuild {
	struct strlist command;
	struct strlist variables, make_variables; /* NAME=value */
};

struct step *step_to_rebuild(const struct observed *observed, struct rebuild rebuild);

#endif
