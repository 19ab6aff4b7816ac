/* Saved `detect --json` reports, read from files or from a launcher's labelled stream. */
#ifndef CUDACFG_REPORTS_H
#define CUDACFG_REPORTS_H

#include "report/facts.h"
#include "report/nodeset.h"
#include "scan/gpu/target.h"

/* Its name and its problem are other people's text, and may hold a newline. */
struct node {
	const char *name;
	struct facts facts;
	struct target *target;
	const char *problem; /* why it cannot be compared, or NULL */
};

LIST_OF(node_list, struct node);

/*
 * Adds a node for each report in the text, and one with a problem for each node that sent none or
 * that the launcher says has failed. A failure that names no node gets the launcher's name. A text
 * with more than MAX_NODES gives only one, which says so. `origin` names an unlabelled report that
 * is alone, or is NULL to name it by its host.
 */
void reports_read(const char *text, const char *origin, struct node_list *nodes);

enum {
	MAX_DIFFERENCES = 500000
};

struct group {
	struct strlist names;
	size_t position; /* of its first report among the groups */
	struct facts facts;
	struct fact_list lacks; /* what the first group has and this one does not */
	struct fact_list adds;
	bool is_compared; /* false once the groups before it have exceeded MAX_DIFFERENCES */
};

LIST_OF(group_list, struct group);

/*
 * The nodes without a problem, grouped where their facts are equal. The largest group comes first.
 * An older report joins the largest group that it agrees with as far as it goes.
 */
struct group_list reports_group(struct node_list nodes);

#endif
