/* What in an rc file stops Theano, or is lost on it. Each note starts with PATH:LINE. */
#ifndef CUDACFG_RC_REVIEW_H
#define CUDACFG_RC_REVIEW_H

#include "theano/rc.h"
#include "theano/release.h"

struct repair {
	const char *problem;
	const char *action;
};

LIST_OF(repair_list, struct repair);

/*
 * Reads a file's bytes, and mends in the result whatever would stop Python's parser. Fails, naming
 * the line, on what could be meant in several ways.
 */
struct rc *rc_load(const struct strbuf *bytes, const char *path, const struct theano *theano,
                   struct repair_list *repairs, struct error *error);

/* Likewise for the values that would stop this Theano. */
bool rc_repair_values(struct rc *rc, const struct theano *theano, struct repair_list *repairs,
                      struct error *error);

/* Both steps, for a file that is only judged. For an assumed Theano, values are not. */
struct rc *rc_examine(const struct strbuf *bytes, const char *path, const struct theano *theano,
                      struct repair_list *repairs, struct error *error);

/* The keys that this Theano ignores without a word. */
struct strlist rc_ignored_keys(const struct rc *rc, const struct theano *theano);

/* Whether, with that value of `device`, it goes through nvcc. */
bool theano_uses_old_back_end(const struct theano *theano, const char *device);

#endif
