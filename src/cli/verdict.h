/* The wording of verdicts. Each is one short line; the findings say why. */
#ifndef CUDACFG_CLI_VERDICT_H
#define CUDACFG_CLI_VERDICT_H

#include "cli/layout.h"
#include "diagnose/diagnose.h"

struct statement {
	enum label label; /* that of a verdict, or LABEL_WARNING */
	const char *text;
	struct strlist details; /* further lines below it */
};

LIST_OF(statement_list, struct statement);

/* A list of one. */
struct statement_list statements_of(enum label label, const char *text);

/*
 * One statement for each consumer, the worst first. A reason is added only where none of the
 * `shown` findings gives it.
 */
struct statement_list verdicts_of(const struct diagnosis *diagnosis, struct finding_list shown);

/* Which Python the verdicts are about, and whether a GPU was left out. */
struct strlist verdict_notes(const struct diagnosis *diagnosis);

/* Has later prose write the paths in the frameworks' site-packages without their long start. */
void shorten_framework_paths(const struct diagnosis *diagnosis);

#endif
