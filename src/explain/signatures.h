/* The forms of message that are recognised. data/signatures.cfg explains the columns. */
#ifndef CUDACFG_SIGNATURES_H
#define CUDACFG_SIGNATURES_H

#include "catalog/table.h"

struct signature {
	struct strlist keys, causes, samples;
	const char *match, *unless, *near, *facts, *given, *when;
	const char *says, *fix;
	const char *rank, *kind, *check, *codes, *clears;
	bool in_listings, reads_command, is_failure;
};

/* What changes a clue's first cause or its fix. data/situations.cfg explains the columns. */
struct situation {
	const char *of, *when, *match;
	const char *cause, *says, *fix;
	const char *sample;
};

/* Packages that are released together. */
struct family {
	const char *names, *cause;
	int parts;
};

LIST_OF(situation_list, const struct situation);
LIST_OF(family_list, const struct family);

LIST_OF(signature_list, const struct signature);

extern struct data_file signatures_file, situations_file;

struct situation_list situations(void);
struct family_list families(void);

/* Those of every file in data/signatures/, in order. */
struct signature_list signatures(void);

/* Its place among them. */
size_t signature_index(const struct signature *signature);

/* A `match` or an `unless` with its macros put in, and made lenient about punctuation. */
const char *signature_expand(const char *pattern);

/* Whether a path below site-packages only passes on the errors of another package. */
bool is_relay(const char *path);

#endif
