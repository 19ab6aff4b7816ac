/* Regular expressions, in PCRE2's syntax. They match bytes, and ignore the case of letters. */
#ifndef CUDACFG_PATTERN_H
#define CUDACFG_PATTERN_H

#include "base/str.h"

enum {
	PATTERN_GROUPS = 16 /* with the whole match */
};

struct pattern;

/* The offsets of a match, or of one of its groups. A group that took no part is empty. */
struct extent {
	size_t start, end;
};

/*
 * Compiles the source on the first call, and keeps the result until the process ends. The
 * source is cudacfg's own, so a fault in it is a bug, and aborts.
 */
struct pattern *pattern_of(const char *source);

/*
 * Finds the first match that starts within `starts`, ends included, in the first `length` bytes
 * of the text. Fills in `groups`, the whole match first, unless that is NULL.
 */
bool pattern_find(struct pattern *pattern, const char *text, size_t length, struct extent starts,
                  struct extent groups[PATTERN_GROUPS]);

/* The same, anywhere in a string. False for a NULL text. */
bool pattern_is_in(const char *source, const char *text);

/* With every match replaced. \K in the source keeps what stands before it. */
const char *pattern_replace(const char *source, const char *text, const char *by);

#endif
