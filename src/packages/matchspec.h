/* conda's requirements, such as "conda-forge::pytorch >=2.5 cuda*", and its order of versions. */
#ifndef CUDACFG_MATCHSPEC_H
#define CUDACFG_MATCHSPEC_H

#include "packages/requirement.h"

/*
 * NULL if the text is none. The spec has the form of spec.h: "pytorch=2.5" gives "==2.5.*". Unlike
 * conda, this refuses a version that starts with a letter, so that prose is not taken for a list.
 */
struct requirement *matchspec_parse(const char *text);

/* For spec_holds(). */
bool matchspec_term_allows(const char *term, const char *version);

#endif
