/* The finding ids, and what each means. data/findings.cfg explains the columns. */
#ifndef CUDACFG_FINDINGS_H
#define CUDACFG_FINDINGS_H

#include "catalog/table.h"

struct finding_kind {
	const char *id, *title, *description, *fix, *tell;
};

LIST_OF(finding_kind_list, const struct finding_kind);

extern struct data_file findings_file;

struct finding_kind_list finding_kinds(void);
struct strlist finding_ids(void);
/* The row of that id, or NULL. */
const struct finding_kind *finding_kind_of(const char *id);

#endif
