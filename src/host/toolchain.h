/* GCC's search for a header and GNU ld's for a library, replayed. */
#ifndef CUDACFG_TOOLCHAIN_H
#define CUDACFG_TOOLCHAIN_H

#include "host/lookup.h"
#include "host/platform.h"

enum language {
	LANGUAGE_C,
	LANGUAGE_CXX,
};

/* `flags` are the folders of the command line's -I or -L. */
const struct lookup *compiler_find(const struct platform *platform, enum language language,
                                   struct strlist flags, const char *header);
/* The whole route of that search, with the folders of -isystem too. */
struct route compiler_route(const struct platform *platform, enum language language,
                            struct strlist flags, struct strlist system_flags);
const struct lookup *header_on_route(struct machine *machine, struct route route,
                                     const char *header);

/* `name` is what follows -l. */
const struct lookup *linker_find(const struct platform *platform, struct strlist flags,
                                 const char *name);

/* The folders that follow `option` (-I or -L) among the words of a command line. */
struct strlist flag_dirs(struct strlist words, const char *option);

#endif
