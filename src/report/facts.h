/* A report as sentences that are equal for machines which build and run alike. */
#ifndef CUDACFG_FACTS_H
#define CUDACFG_FACTS_H

#include <jansson.h>

#include "base/list.h"

/* Equal facts are one object, so their addresses can be compared. */
struct fact {
	const char *section;
	const char *text;
	const char *key; /* tells it from every other fact */
	unsigned topic;  /* a bit for those that older reports cannot have, or else 0 */
};

LIST_OF(fact_list, const struct fact);

struct facts {
	struct fact_list list; /* sorted by key */
	unsigned unknown;      /* the topics that the report is too old for */
};

/* The result does not point into the JSON. */
struct facts facts_of(json_t *report);

/* In the order in which they are shown. */
struct strlist fact_sections(void);

#endif
