/* What srun, pdsh, clush and their like say themselves, among the output of the nodes. */
#ifndef CUDACFG_LAUNCHER_H
#define CUDACFG_LAUNCHER_H

#include "base/list.h"

/* A line which says that something failed. */
struct notice {
	const char *launcher;
	const char *words;
	const char *hosts;  /* a set of names, or NULL if it names none */
	const char *tasks;  /* a set of task numbers, or NULL */
	bool may_be_normal; /* it is no failure of a node that sent a whole report */
};

LIST_OF(notice_list, struct notice);

/* Each of these takes a line that ends at a newline or a NUL. */

bool is_launcher_line(const char *line);

/* Where a launcher's line starts behind a time stamp or a mark of quoting; or NULL. */
const char *launcher_line_within(const char *line);

/* NULL for a line that tells of no failure. */
struct notice *launcher_notice(const char *line);

/* The line without the space around it, and without its middle if it is long. */
const char *line_excerpt(const char *line);

#endif
