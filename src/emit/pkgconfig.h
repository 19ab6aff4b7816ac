/* Where pkg-config looks for a .pc file. */
#ifndef CUDACFG_PKGCONFIG_H
#define CUDACFG_PKGCONFIG_H

#include "scan/inventory.h"

/* Its folders, in the order of its search. This runs pkg-config, if there is one. */
struct strlist pkg_config_dirs(struct machine *machine);

/*
 * A path that this user can write, and at which pkg-config will find the file whose usual path is
 * given: the file that it finds today, the usual path, or the first other folder. A folder behind
 * today's file is of no use. Returns the usual path if there is none.
 */
const char *pkg_config_place(struct machine *machine, const char *usual_path);

/*
 * The file of that name that pkg-config would read, or NULL. This runs nothing, and so takes the
 * folders that pkg-config is usually built with.
 */
const char *pkg_config_find(const struct inventory *inventory, const char *name);

#endif
