#include "catalog/findings.h"

struct finding_tables {
	struct finding_kind_list findings;
};

static const struct column kind_columns[] = {
	COLUMN(finding_kind, id),  COLUMN(finding_kind, title), COLUMN(finding_kind, description),
	COLUMN(finding_kind, fix), COLUMN(finding_kind, tell),  { 0 },
};

static const struct column tables[] = { ROWS_COLUMN(finding_tables, findings, kind_columns),
	                                { 0 } };

struct data_file findings_file = { "data/findings.cfg", tables, sizeof(struct finding_tables),
	                           NULL };

struct finding_kind_list finding_kinds(void)
{
	return ((const struct finding_tables *)data_load(&findings_file))->findings;
}

struct strlist finding_ids(void)
{
	struct strlist ids = { 0 };

	for_each (const struct finding_kind, kind, finding_kinds())
		list_add(&ids, kind->id);
	return ids;
}

const struct finding_kind *finding_kind_of(const char *id)
{
	for_each (const struct finding_kind, kind, finding_kinds())
		if (str_eq(kind->id, id))
			return kind;
	return NULL;
}
