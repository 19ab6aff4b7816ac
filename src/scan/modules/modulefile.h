/*
 * Reading a modulefile without running it.
 *
 * Its parts parse the two languages, follow variables, and call the functions
 * in modulefile.c's table, none of which changes anything. Both arms of a condition count. The
 * result of any other function is unknown. In a path, the module's version, its name and the
 * processor are tried in its place, since those are what sites compute in many ways.
 */
#ifndef CUDACFG_MODULEFILE_H
#define CUDACFG_MODULEFILE_H

#include "host/machine.h"

/* The absolute paths that the text names. `name` is the module's, such as "cuda/12.4". */
struct strlist modulefile_paths(struct machine *machine, const char *file, const char *name,
                                const char *text);

/* The rest is for the two parsers. */

#define MODULE_UNKNOWN "\001"

struct modulefile {
	struct machine *machine;
	const char *file, *name;
	struct strlist versions; /* the ways to spell its version */
	struct strlist guesses;  /* for an unknown piece of a path */
	struct map variables;
	struct map seen;
	struct strlist paths;
	size_t work; /* the bytes that were read and computed */
	int depth;
	bool is_past_limit;
};

/* Call it before each nested piece of syntax, and on success call modulefile_leave() after it. */
bool modulefile_enter(struct modulefile *module);
void modulefile_leave(struct modulefile *module);

/* Counts that many bytes of work, and says whether reading may go on. */
bool modulefile_spend(struct modulefile *module, size_t bytes);

/* The value of a variable, or of a call. MODULE_UNKNOWN stands for what cannot be told. */
const char *modulefile_get(struct modulefile *module, const char *variable);
const char *modulefile_call(struct modulefile *module, const char *function,
                            struct strlist arguments);
void modulefile_set(struct modulefile *module, const char *variable, const char *value);

void modulefile_read_tcl(struct modulefile *module, const char *text);
void modulefile_read_lua(struct modulefile *module, const char *text);

#endif
