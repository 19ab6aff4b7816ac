/* nvcc's host compiler. */
#ifndef CUDACFG_COMPILER_H
#define CUDACFG_COMPILER_H

#include "catalog/cuda.h"
#include "scan/inventory.h"

struct compiler {
	const char *path;
	bool is_clang;
	struct version version; /* may be unknown, or only a major */
};

LIST_OF(compiler_list, struct compiler);

/*
 * Reads the version from the compiler's name and folders. Only with `may_run` is it asked when
 * those do not tell, so pass that for a compiler that the user chose, never for one that was found.
 */
struct compiler *compiler_identify(struct machine *machine, const char *path, bool may_run);

/* `path` as -ccbin takes it: a program, or a folder that holds gcc. NULL if there is none. */
const char *compiler_locate(struct machine *machine, const char *path);

/* The compiler that nvcc takes when given no -ccbin, or NULL. It is run only if trust.h allows. */
struct compiler *compiler_default(const struct inventory *inventory);

/* Other C++ compilers that could serve the toolkit, the likeliest first. */
struct compiler_list compiler_alternatives(const struct inventory *inventory,
                                           const struct toolkit *toolkit);

/* "GCC 12 (/usr/bin/gcc)" */
const char *compiler_label(const struct compiler *compiler);

struct compiler_rule {
	int gcc, clang; /* the newest majors that the toolkit's nvcc accepts; 0 if unknown */
	bool doubtful;
};

struct compiler_rule compiler_rule_of(struct machine *machine, const struct toolkit *toolkit);
bool compiler_is_accepted(const struct compiler *compiler, struct compiler_rule rule);

/* The clash in data/cuda.cfg that applies; all zero if none does. `compiler` may be NULL. */
struct host_clash host_clash(const struct inventory *inventory, const struct toolkit *toolkit,
                             const struct compiler *compiler);

#endif
