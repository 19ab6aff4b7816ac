/* Saved `detect --json` reports, read from files or from a launcher's labelled stream. */
#ifndef CUDACFG_REPORT_REPORTS_H
#define CUDACFG_REPORT_REPORTS_H

#include "scan/target.h"

struct node {
	const char *name;
	struct strlist facts; /* "section: text", without what differs between equal machines */
	struct target *target;
	const char *problem; /* why it has no facts, or NULL */
};

LIST_OF(node_list, struct node);

/*
 * Adds a node for each report in the text, and for each label that has none. Lines may be labelled
 * as srun --label, pdsh and clush do it, and interleaved. `origin` names an unlabelled report, or
 * is NULL to name it by its host.
 */
void reports_read(const char *text, const char *origin, struct node_list *nodes);

/* group.c */

struct group {
	struct strlist names;
	struct strlist facts;
	struct strlist lacks; /* what the first group has and this one does not */
	struct strlist adds;
};

LIST_OF(group_list, struct group);

/* The nodes that have facts, grouped where those are equal. The largest group comes first. */
struct group_list reports_group(struct node_list nodes);

/* "node[01-03,07],login", as the launchers take it. */
const char *fold_names(struct strlist names);

#endif
