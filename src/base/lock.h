/*
 * Writers take turns by locking the folders in which they write. Where folders cannot be locked
 * (NFS), they go on without.
 */
#ifndef CUDACFG_LOCK_H
#define CUDACFG_LOCK_H

#include "base/error.h"
#include "base/list.h"

LIST_OF(lock_list, struct lock);

struct locks {
	struct lock_list held;
	struct strlist new_folders;
};

/*
 * Locks the folder of each path, and makes those that are missing; `notes` says if one was given to
 * a user. It waits as long as it takes, or until a signal that is held (base/interrupt.h).
 * Call locks_release() whatever it returns.
 */
bool locks_take(struct locks *locks, struct strlist paths, struct strlist *notes,
                struct error *error);

/* The open folder of one of those paths, or -1. */
int locks_folder_of(const struct locks *locks, const char *path);

/* Flushes the new names in the folders to the disk. */
void locks_sync(const struct locks *locks);
/* Removes the folders that locks_take() made, if they are empty. */
void locks_remove_new_folders(const struct locks *locks);
void locks_release(struct locks *locks);

#endif
