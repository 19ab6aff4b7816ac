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
};

/* Reads the old content. To replace that, begin the batch first. */
bool atomic_read(struct atomic_file *file, const char *path, struct error *error);
/* Adds its backup and its new content to the batch. `file` must last until that has ended. */
bool atomic_stage(struct atomic_file *file, struct batch *batch, const char *content,
                  struct error *error);

/* All of that for one file alone, whose notes become notices. */
bool atomic_write(const char *path, const char *content, struct error *error);

/* The same for bytes of any kind, without a backup. */
bool atomic_replace(const char *path, const struct strbuf *bytes, struct error *error);

#endif
