/* Versions and ranges as installers compare them, in which 0.0.28.post1 follows 0.0.28. */
#ifndef CUDACFG_SPEC_H
#define CUDACFG_SPEC_H

#include "scan/python/metadata.h"

struct version release_number(const char *version);

/* The empty spec allows any version. */
bool spec_allows(const char *spec, const char *version);

/* Whether some version could meet both, released or not. */
bool specs_meet(const char *a, const char *b);

/* The same for the terms of one spec. */
bool spec_can_hold(const char *spec);

/* A spec for the versions that both allow. */
const char *spec_and(const char *a, const char *b);

/* What all of the requirements on that name allow; NULL if there is none. */
const char *spec_among(struct requirement_list requirements, const char *name);

#endif
