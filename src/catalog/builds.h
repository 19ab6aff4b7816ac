/* What is known about builds in general. data/builds.cfg explains each field. */
#ifndef CUDACFG_BUILDS_H
#define CUDACFG_BUILDS_H

#include "catalog/table.h"

struct build_facts {
	const char *tools, *words;                                       /* separated by spaces */
	const char *compilers, *project_files, *build_files, *generated; /* |-separated patterns */
};

extern struct data_file builds_file;
const struct build_facts *build_facts(void);

#endif
