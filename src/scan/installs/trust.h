/* What somebody else could have put on the machine, and so is not chosen or run unasked. */
#ifndef CUDACFG_TRUST_H
#define CUDACFG_TRUST_H

#include "scan/inventory.h"

/* Those of an install's folders, from its root down, that anyone may write to. */
struct strlist install_open_dirs(struct machine *machine, const struct install *install);

/*
 * The same, with those of its libraries, main headers and compilers that anyone may write to. That
 * takes some thirty calls, so it is for an install that is about to be used or described.
 */
struct strlist install_open_paths(struct machine *machine, const struct install *install);

/* The file and its folders, as far as anyone may write to them. */
struct strlist file_open_paths(struct machine *machine, const char *path);

/* Whether a program belongs to the system or the user, and to no install that the scan found. */
bool program_may_be_asked(const struct inventory *inventory, const char *path);

#endif
