/*
 * A spec is a set of versions, written as terms without spaces: ">=2.4,<2.6". A comma means "and".
 * Only conda has a bar for "or", which binds less tightly. The empty spec allows any version.
 * Unless a function says otherwise, the terms are those of PEP 440.
 */
#ifndef CUDACFG_SPEC_H
#define CUDACFG_SPEC_H

#include "base/version.h"

/* For terms of either kind, which `term_allows` judges one by one. */
bool spec_holds(const char *spec, const char *version,
                bool (*term_allows)(const char *term, const char *version));

bool spec_allows(const char *spec, const char *version);

/* The one version that the spec allows, as in "==2.4.1"; or NULL, also for a NULL spec. */
const char *spec_pin(const char *spec);

/* The version after its ">=", "==" or "~="; unknown if it has none. */
struct version spec_lowest(const char *spec);

/* Whether some version could meet both, released or not. Past MAX_SPEC, it is taken to. */
bool specs_meet(const char *a, const char *b);

/* A spec for the versions that both allow. */
const char *spec_and(const char *a, const char *b);

#endif
