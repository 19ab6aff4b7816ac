/*
 * A snapshot is a folder from which an environment, or some single files, can be put back exactly.
 * It holds the census "before", each file under its number in that census, and once the change is
 * through, the census "after". Without their names, no scan or clean-up takes the files for
 * packages.
 *
 * A file is saved as a hard link, unless an installer may rewrite it in place or the link is
 * refused. A linked file may be shared with an installer's cache, so nothing here ever writes into
 * one or changes its mode.
 */
#ifndef CUDACFG_SNAPSHOT_H
#define CUDACFG_SNAPSHOT_H

#include "remedy/census.h"

struct snapshot {
	const char *dir;
	const struct census *before;
	const struct census *after; /* NULL if the change never came to its end */
};

/*
 * Fills the folder, which exists. `installer_overwrites` says that any file may be rewritten in
 * place. Fails if an installer could write through a link or a mount to files that are not saved.
 */
bool snapshot_take(const struct snapshot *snapshot, bool installer_overwrites, struct error *error);

/* Whether snapshot_take() got to its end in that folder. */
bool snapshot_is_in(const char *dir);

/* Records what the change has left. */
bool snapshot_close(struct snapshot *snapshot, struct error *error);

/* `prefix` is NULL for single files. */
bool snapshot_open(struct snapshot *snapshot, const char *dir, const char *prefix,
                   struct error *error);

/* Removes the folder, if there is one. What a kill leaves of it is no snapshot. */
void snapshot_remove(const char *dir);

/* The bytes of the saved files that are no longer in use. */
long long snapshot_room(const struct snapshot *snapshot);

/* The paths whose saved file has been rewritten or lost. */
struct strlist snapshot_damage(const struct snapshot *snapshot);

/* What it takes to go back. */
struct restoration {
	const struct snapshot *snapshot;
	const struct census *now;
	struct strlist places; /* the names at the top of the prefix that packages fill */
	struct census_entry_list surplus; /* entries of `now` that have to go */
	struct census_entry_list missing; /* entries of the snapshot that have to come back */
	struct strlist work;              /* paths of the surplus that may be the user's work */
	struct strlist damaged;           /* paths that cannot get their old content back */
	const char *kept_in;              /* the folder to which the work has been moved; or NULL */
};

/*
 * Changes nothing. `is_fresh` says that this very run made the change, so that nobody has worked
 * on top of it. What lies outside the `places`, such as a notebook beside bin/, stays as it is.
 */
bool restoration_plan(struct restoration *restoration, const struct snapshot *snapshot,
                      bool is_fresh, struct error *error);

/* Moves the work to a new folder in `dir`. After a failure or a kill, it can be planned again. */
bool restoration_run(struct restoration *restoration, const char *dir, struct error *error);

/* The rest is shared with snapshot_restore.c. */

const char *snapshot_file(const struct snapshot *snapshot, const struct census_entry *entry);

/* The names at the top of a prefix that installers use, whatever the packages. */
#define INSTALLERS_PLACES                                                                          \
	"bin|etc|include|lib|lib64|libexec|man|share|pyvenv.cfg|.lock|.messages.txt"

#endif
