/* GCC's search for a header and GNU ld's for a library, replayed. */
#ifndef CUDACFG_RESOLVE_BUILD_H
#define CUDACFG_RESOLVE_BUILD_H

#include "resolve/lookup.h"
#include "scan/inventory.h"

enum language {
	LANGUAGE_C,
	LANGUAGE_CXX,
};

/* `flags` are the folders of the command line's -I or -L. */
const struct lookup *compiler_find(const struct inventory *inventory, enum language language,
                                   struct strlist flags, const char *header);
/* `name` is what follows -l. */
const struct lookup *linker_find(const struct inventory *inventory, struct strlist flags,
                                 const char *name);

/* The folders that follow `option` (-I or -L) among the words of a command line. */
struct strlist flag_dirs(struct strlist words, const char *option);

/* The toolkit that a build system would take in this environment. */
struct pick {
	const char *consumer;
	const char *via;               /* a variable's name, or "default" */
	const char *path;              /* or NULL, if it finds none */
	const struct toolkit *toolkit; /* NULL if no toolkit is there */
};

LIST_OF(pick_list, struct pick);

/* For nvcc in a shell, PyTorch, CMake, Meson and Theano. */
struct pick_list consumer_picks(const struct inventory *inventory);
const struct pick *pick_of(struct pick_list picks, const char *consumer);

#endif
