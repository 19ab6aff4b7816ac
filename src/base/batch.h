/*
 * Changing several files and folders of the host, all or none.
 *
 *	batch_begin()    makes their parent folders, and waits for other writers in those
 *	atomic_stage()   prepares a file under a temporary name (base/atomic.h)
 *	folder_stage()   prepares a folder (base/folder.h)
 *	batch_commit()   puts each in place, or takes them all back (optional)
 *	batch_end()      cleans up and lets the next writer in; call it whatever the others returned
 *
 * A signal that comes before the commit is through fails it, and is delivered in batch_end().
 */
#ifndef CUDACFG_BATCH_H
#define CUDACFG_BATCH_H

#include <sys/types.h>

#include "base/lock.h"

/* One staged file or folder. Each kind embeds this as its first member. */
struct change {
	const char *path;
	const char *content; /* tells whether two changes of one path agree */
	const struct change_kind *kind;
	bool is_placed;        /* set by put() as soon as there is something to take back */
	const char *temporary; /* set by create_temporary() */

	/* batch_add() sets these. */
	int dir_fd; /* the parent folder */
	const char *real_path;
};

struct change_kind {
	bool (*prepare)(struct change *change, struct error *error); /* under a temporary name */
	bool (*put)(struct change *change, struct error *error);
	bool (*take_back)(struct change *change); /* false with errno set */
	void (*clean_up)(struct change *change);  /* removes what has a temporary name */
};

struct batch {
	struct strlist notes; /* on the parent folders, for the user */

	struct locks locks;
	LIST_OF(change_list, struct change) changes;
	bool is_committed;
};

/* The links at the ends of the paths must have been followed. */
bool batch_begin(struct batch *batch, struct strlist paths, struct error *error);
bool batch_commit(struct batch *batch, struct error *error);
void batch_end(struct batch *batch);

/* The rest is for the kinds of change. */

/*
 * Adds the change and prepares it, unless the batch has the same change already, perhaps under
 * another name. Changes are put in place in the order of these calls.
 */
bool batch_add(struct batch *batch, struct change *change, struct error *error);

/* Like open() of a new file beside the change's path; with S_IFDIR, like mkdir(). */
int create_temporary(struct change *change, mode_t mode);

/* A name beside `path` that this process has not used. Another process may have left it behind. */
const char *temporary_beside(const char *path);

/* Swaps two names in one step. NFS cannot, and sets errno to EINVAL. */
bool exchange_names(const char *one, const char *other);

#endif
