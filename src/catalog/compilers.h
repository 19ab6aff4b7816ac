/* Python packages that compile while they run. data/compilers.cfg explains the columns. */
#ifndef CUDACFG_COMPILERS_H
#define CUDACFG_COMPILERS_H

#include "catalog/table.h"

struct cuda_tool {
	const char *name, *file, *component;
	bool is_program;
};

struct tool_need {
	const char *tool, *version;
	int from_sm;
	struct strlist when, places, cccl;
	const char *if_missing, *if_unfit;
	const char *accepts, *makes, *not_older_than, *links_from;
	bool same_major, includes_cccl;
};

struct tool_user {
	const char *name, *packages, *module, *part_of, *after;
	const char *loses, *cure;
	bool only_alone;
	struct strlist when, unless, eased_by;
	LIST_OF(tool_need_list, const struct tool_need) needs;
};

LIST_OF(tool_user_list, const struct tool_user);

extern struct data_file compilers_file;
struct tool_user_list tool_users(void);

/* NULL for a name that the table lacks. */
const struct cuda_tool *cuda_tool_named(const char *name);

/* The places, with those of each search that they name spelled out. */
struct strlist places_in_full(struct strlist places);

#endif
