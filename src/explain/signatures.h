/* The forms of message that are recognised. data/signatures.cfg explains the columns. */
#ifndef CUDACFG_SIGNATURES_H
#define CUDACFG_SIGNATURES_H

#include "catalog/table.h"

struct signature {
	struct strlist keys, causes, samples;
	const char *match, *unless, *facts, *given;
	const char *says, *fix;
	const char *rank, *kind, *check, *codes;
	bool in_listings, reads_command;
};

LIST_OF(signature_list, const struct signature);

extern struct data_file signatures_file;

/* Those of every file in data/signatures/, in order. */
struct signature_list signatures(void);

/* Its place among them. */
size_t signature_index(const struct signature *signature);

/* A `match` or an `unless` with its macros put in. */
const char *signature_expand(const char *pattern);

/* Whether a path below site-packages only passes on the errors of another package. */
bool is_relay(const char *path);

#endif
