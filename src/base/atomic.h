/*
 * Replacing a file of the host so that it is always whole, old or new.
 *
 * A file that cannot be replaced, or only by locking its owner out, is overwritten in place after
 * its backup is made. A failure then restores it, but SIGKILL can leave a part.
 */
#ifndef CUDACFG_ATOMIC_H
#define CUDACFG_ATOMIC_H

#include "base/batch.h"
#include "base/file.h"
#include "base/permissions.h"

struct atomic_file {
	const char *path; /* with links followed, so that a link stays a link */
	bool existed;
	struct strbuf old;
	const char *backup;   /* where the old content is kept, or NULL */
	struct strlist notes; /* for the user, complete when the batch has ended */

	struct stat status;
	struct permissions permissions;
	struct batch *own_batch;
};

/* Reads the old content. To replace that, begin the batch first. */
bool atomic_read(struct atomic_file *file, const char *path, struct error *error);
/* Adds its backup and its new content to the batch. `file` must last until that has ended. */
bool atomic_stage(struct atomic_file *file, struct batch *batch, const char *content,
                  struct error *error);

/*
 * The same for one file alone, whose notes become notices. Only with `will_write` may a commit
 * follow. Call atomic_end() whatever the others returned.
 */
bool atomic_begin(struct atomic_file *file, const char *path, bool will_write, struct error *error);
bool atomic_commit(struct atomic_file *file, const char *content, struct error *error);
void atomic_end(struct atomic_file *file);

#endif
