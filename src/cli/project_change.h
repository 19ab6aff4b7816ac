/* The change of a project's files that a repair asks for: showing it, and carrying it out. */
#ifndef CUDACFG_CLI_PROJECT_CHANGE_H
#define CUDACFG_CLI_PROJECT_CHANGE_H

#include "cli/apply.h"
#include "cli/cli.h"
#include "packages/files/edits.h"
#include "repair/repair.h"

/* A file as it was. */
struct original {
	const char *path;
	struct strbuf bytes;
	const char *copy; /* where it is saved */
};

LIST_OF(original_list, struct original);

struct project_change {
	const struct repair *repair;
	struct file_edit_list edits; /* none if the files cannot be edited */
	const char *lock;            /* or NULL */
	struct strlist renewal;      /* the command that renews the lock; or none */
	struct strlist remarks;
	struct original_list originals; /* once it is applied */
};

/* `repair` may be NULL. */
struct project_change project_change_for(const struct repair *repair);

/* Commands that show each diff and apply it, and that renew the lock. With `goes_on`, more follow.
 */
const char *project_change_script(const struct project_change *change, bool goes_on);

/* A "path" and a "diff" for each file. */
json_t *project_change_json(const struct project_change *change);

/* Asks unless --yes was given. Whatever fails, the files are then as they were. */
bool project_change_apply(struct project_change *change, const struct options *options,
                          struct applied *applied, struct error *error);

/* After that: puts the files back, and says so with the cause, which is a clause. */
void project_change_take_back(const struct project_change *change, const char *cause);

#endif
