/*
 * A .theanorc as lines, read as Python's configparser reads it and edited in place.
 *
 * inih cannot drive an edit: it reports no line, comment or empty section, and differs from Python
 * on indentation and inline comments. So the lines are classed here, and inih checks the result.
 * Keys are named "section.option", with the option in lower case.
 */
#ifndef CUDACFG_RC_H
#define CUDACFG_RC_H

#include "base/error.h"
#include "base/list.h"

enum rc_kind {
	RC_BLANK,
	RC_COMMENT,
	RC_SECTION,
	RC_KEY,
	RC_CONTINUATION,
	RC_BAD,
};

struct rc_line {
	const char *text;
	const char *ending; /* "" on a last line that has none */
	size_t number;      /* in the original file; 0 for a new line */
	enum rc_kind kind;
	const char *section; /* NULL before the first */
	const char *key;     /* for RC_KEY and RC_CONTINUATION */
	size_t indent;       /* in bytes */
	size_t value_at;
};

LIST_OF(rc_lines, struct rc_line);

struct rc {
	const char *path;
	struct rc_lines lines;
	const char *ending; /* for new lines */
	bool python2;
};

struct rc *rc_parse(const char *text, const char *path, bool python2);
const char *rc_render(const struct rc *rc);

/* The line that sets the key (the last, if several do), or NULL. */
struct rc_line *rc_find(const struct rc *rc, const char *key);
/* A key line's value as written, with its continuation lines. */
const char *rc_value(const struct rc *rc, const struct rc_line *line);
/* The value that Theano gets, [DEFAULT] and %% considered; or NULL. */
const char *rc_get(const struct rc *rc, const char *key);

/* `key` may spell its option in any case. An unchanged value leaves the line as it is. */
void rc_set(struct rc *rc, const char *key, const char *value);
/* Removes every line of the key: under Python 2 it may appear several times. */
void rc_unset(struct rc *rc, const char *key);
/* Removes a line; for a key, its continuation lines too. */
void rc_remove(struct rc *rc, const struct rc_line *line);
void rc_remove_comments(struct rc *rc, const char *prefix);
void rc_insert_before(struct rc *rc, const struct rc_line *line, const char *text);
/* Moves a comment that trails the value to a line of its own. False if there is none. */
bool rc_lift_comment(struct rc *rc, struct rc_line *line);
/* Moves the lines under a repeated header to the end of the earlier one's. */
void rc_join_sections(struct rc *rc, const struct rc_line *first, const struct rc_line *repeat);

/* Has inih confirm that only `owned` keys differ, and that those read as set here. */
bool rc_crosscheck(const char *before, const struct rc *after, struct strlist owned,
                   struct error *error);

#endif
