/* The forms of message that are recognised. data/signatures.cfg explains the columns. */
#ifndef CUDACFG_EXPLAIN_SIGNATURES_H
#define CUDACFG_EXPLAIN_SIGNATURES_H

#include "catalog/table.h"

struct signature {
	struct strlist keys, causes;
	const char *match, *unless, *facts;
	const char *says, *fix, *sample;
	const char *rank, *kind, *stage;
	int code;
	bool in_listings, reads_command;
};

struct signature_macro {
	const char *name, *is;
};

struct signature_tables {
	LIST_OF(signature_macro_list, const struct signature_macro) macros;
	LIST_OF(signature_list, const struct signature) signatures;
};

extern struct data_file signatures_file;
const struct signature_tables *signature_tables(void);

/* Its place in the table. */
size_t signature_index(const struct signature *signature);

#endif
