/* The change of a project's files that a repair asks for: showing it, and carrying it out. */
#ifndef CUDACFG_CLI_PROJECT_CHANGE_H
#define CUDACFG_CLI_PROJECT_CHANGE_H

#include "cli/apply.h"
#include "cli/cli.h"
#include "packages/files/edits.h"
#include "repair/repair.h"

struct project_change {
	const struct repair *repair;
	struct file_edit_list edits; /* none if the files cannot be edited */
	const char *lock;            /* or NULL */
	struct strlist renewal;      /* the command that renews the lock; or none */
	struct strlist remarks;
};

/* `repair` may be NULL. */
struct project_change project_change_for(const struct repair *repair);

/*
 * Commands that show each diff and apply it, and that renew the lock. With `goes_on`,
 * more follow.
 */
const char *project_change_script(const struct project_change *change, bool goes_on);

/* A "path" and a "diff" for each file. */
json_t *project_change_json(const struct project_change *change);

/* Judges the changed project. If it fails, the change is taken back. */
typedef bool project_check(void *context, struct error *error);

/* Asks unless --yes was given. Whatever fails, the files are then as they were. */
bool project_change_apply(const struct project_change *change, const struct options *options,
                          project_check *check, void *context, struct applied *applied,
                          struct error *error);

/* Names the command that makes its edits; NULL if it has none. */
const char *project_change_offer(const struct project_change *change,
                                 const struct options *options);

#endif
