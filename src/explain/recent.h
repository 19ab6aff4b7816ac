/*
 * The last few places of one kind in a log, such as the lines that report a failure. A log may be
 * full of them, so only those that are left at its end are read.
 */
#ifndef CUDACFG_RECENT_H
#define CUDACFG_RECENT_H

#include "explain/clue.h"

enum {
	RECENT_PLACES = 48
};

struct recent {
	size_t places[RECENT_PLACES]; /* offsets from the start of the log */
	size_t count;
	size_t kept;        /* the count when the text was copied */
	struct logtext log; /* a copy from when the last place was in the text */
};

void recent_add(struct recent *recent, const struct logtext *log, size_t at);
/* Call it before the log's text moves on. */
void recent_keep(struct recent *recent, const struct logtext *log);

/*
 * A clue with a `wording` and no signature for each line that is no warning, the last first.
 * Without `has_feeds`, CRs number the lines.
 */
struct clue_list recent_clues(const struct recent *recent, bool has_feeds);

#endif
