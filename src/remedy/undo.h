/*
 * The way back from a fix. An environment keeps its snapshots in its own .cudacfg-undo, since hard
 * links need its file system. A project's are in the user's state folder, one place for each
 * manifest.
 *
 *	undo_lock()      keeps other runs out, until undo_unlock()
 *	undo_begin()     takes the snapshot "unfinished"
 *	undo_commit()    makes that the snapshot "last", in place of the one before
 *	undo_plan()      plans to restore "unfinished" if there is one, and else "last"
 *	undo_restore()   restores it, and then removes it
 *
 * So a failed fix leaves the way back from the fix before it. A run that is killed, also in
 * undo_restore(), leaves "unfinished" for the next run to find.
 */
#ifndef CUDACFG_UNDO_H
#define CUDACFG_UNDO_H

#include "host/machine.h"
#include "remedy/snapshot.h"

struct undo {
	const char *subject; /* the real path of the prefix, or of the project's manifest */
	bool is_of_project;
	const char *dir;
	struct snapshot snapshot;
	bool is_fresh; /* this run has taken the snapshot */
	int lock;
};

/* These touch nothing. */
struct undo *undo_of_environment(const char *prefix);
struct undo *undo_of_project(struct machine *machine, const char *manifest);

/* That of the latest fix of this file, or of a manifest in this folder; or NULL. */
struct undo *undo_find_project(struct machine *machine, const char *path);

bool undo_exists(const struct undo *undo);
bool undo_is_unfinished(const struct undo *undo);
/* False if a run is under way or was cut off, as far as this user can see. */
bool undo_is_at_rest(const struct undo *undo);

/*
 * Fails at once if another run has the lock. Children inherit it, so an installer that outlives a
 * killed cudacfg still keeps the next run out.
 */
bool undo_lock(struct undo *undo, struct error *error);
void undo_unlock(struct undo *undo);

/* See snapshot_take(). A failure leaves nothing behind. */
bool undo_begin(struct undo *undo, const struct census *census, bool installer_overwrites,
                struct error *error);
bool undo_commit(struct undo *undo, struct error *error);

bool undo_plan(struct undo *undo, struct restoration *restoration, struct error *error);
bool undo_restore(struct undo *undo, struct restoration *restoration, struct error *error);

#endif
