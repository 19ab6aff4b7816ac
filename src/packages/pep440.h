/*
 * Versions of Python packages, as PEP 440 orders and compares them. A pre-release is treated like
 * any other version, as an installer does with one that is installed already.
 */
#ifndef CUDACFG_PEP440_H
#define CUDACFG_PEP440_H

#include <stdbool.h>

bool pep440_is_version(const char *text);

/* Returns a negative number, 0 or a positive number. Both versions must be valid. */
int pep440_compare(const char *a, const char *b);

/* A term is one comparison, such as ">=2.4". It ends at a comma, a bar or the end of the text. */
bool pep440_is_term(const char *term);

/* An invalid term or version proves no conflict, so the answer for one is true. */
bool pep440_term_allows(const char *term, const char *version);

#endif
