/*
 * A folder of the host that cudacfg fills with links and small files, and replaces as a whole.
 *
 * It holds a listing of itself under the name `mark`. A folder without that is somebody else's,
 * and is never changed. Of our own, only what the listing names is ever removed.
 */
#ifndef CUDACFG_FOLDER_H
#define CUDACFG_FOLDER_H

#include "base/batch.h"

struct folder_entry {
	const char *name;   /* below the folder; its parents are made as needed */
	const char *target; /* of a link; or NULL for a file */
	const char *text;   /* of a file */
	bool is_program;
};

LIST_OF(folder_entry_list, struct folder_entry);

struct folder {
	const char *path; /* absolute */
	const char *mark;
	struct folder_entry_list entries; /* without tabs or line breaks in names and targets */
};

enum folder_state {
	FOLDER_REFUSED, /* with an error */
	FOLDER_ABSENT,  /* or empty */
	FOLDER_STALE,
	FOLDER_CURRENT,
};

enum folder_state folder_examine(const struct folder *folder, struct error *error);

/* One line for each entry: of the folder as it should be, and as it was last written. */
const char *folder_listing(const struct folder *folder);
const char *folder_old_listing(const struct folder *folder);

/* Where it really lies: the path for batch_begin(). */
const char *folder_place(const struct folder *folder);

/* Complete when the batch has ended. */
struct folder_outcome {
	const char *backup; /* the old folder, if somebody had added files to it; or NULL */
	struct strlist notes;
};

/*
 * Adds a current one to the batch, for one that is absent or stale. Readers see the old folder or
 * the new one, never a part of either.
 */
bool folder_stage(const struct folder *folder, struct batch *batch, struct folder_outcome *outcome,
                  struct error *error);

/* Makes one folder current, in a batch of its own. The notes become notices. */
bool folder_replace(const struct folder *folder, const char **backup, struct error *error);

#endif
