/*
 * One attempt of uv to resolve, watched for packages that have no wheel.
 *
 * uv may not build anything, so it passes over a release that has only a source archive, and takes
 * an older one without a word. Its log shows where it passed over a release. If a real install
 * would have taken that release, the package is left out, and uv starts again.
 */
#ifndef CUDACFG_ATTEMPTS_H
#define CUDACFG_ATTEMPTS_H

#include "packages/resolve/uv.h"

struct attempt {
	struct uv_run run;
	const char *preferences;
	struct requirement_list *sources; /* of all attempts */
	struct requirement_list *needs_of_sources;
	size_t known_sources;         /* when this one began */
	struct map *examined, *read;  /* sets, of all attempts: ranges, and the names of sources */
	struct map *for_other_python; /* a name -> uv's words, if no release suits this Python */
	struct requirement *searched; /* the search that has not selected a release yet, or NULL */
	struct requirement_list suspects; /* the ranges in which uv passed over the best release */
	struct map claims;         /* a package's name -> the struct claim_list of others on it */
	struct map missing_extras; /* a set of "NAME EXTRA" */
	bool lacks_cache;          /* it was to use only the cache, and that was not enough */
	struct map wheels;         /* a package's name -> the file that was selected last */
};

/* For `run.on_line`. It stops the run when a source makes uv go back on its choices. */
void attempt_read_log(const char *line, void *context);

/* After the run: adds the sources that it met. If the Python is at fault, `error` gets that cause.
 */
void attempt_find_sources(struct attempt *attempt, struct error *error);

/* Those of the releases that are selected now. */
struct claim_list attempt_claims_on(const struct attempt *attempt, const char *name);

/* Marks the entry as a source, and adds it unless its package is there. */
void sources_add(struct requirement_list *sources, struct requirement *entry);

#endif
