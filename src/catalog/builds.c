#include "catalog/builds.h"

static const struct column columns[] = {
	COLUMN(build_facts, tools),
	COLUMN(build_facts, words),
	COLUMN(build_facts, compilers),
	COLUMN(build_facts, project_files),
	COLUMN(build_facts, build_files),
	COLUMN(build_facts, generated),
	{ 0 },
};

struct data_file builds_file = { "data/builds.cfg", columns, sizeof(struct build_facts), NULL };

const struct build_facts *build_facts(void)
{
	return data_load(&builds_file);
}
