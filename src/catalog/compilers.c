#include "catalog/compilers.h"

struct named_search {
	const char *name;
	struct strlist places;
};

struct compiler_tables {
	LIST_OF(cuda_tool_list, const struct cuda_tool) tools;
	LIST_OF(named_search_list, const struct named_search) searches;
	struct tool_user_list users;
};

static const struct column tool_columns[] = {
	COLUMN(cuda_tool, name),
	COLUMN(cuda_tool, file),
	COLUMN(cuda_tool, component),
	COLUMN(cuda_tool, is_program),
	{ 0 },
};

static const struct column search_columns[] = {
	COLUMN(named_search, name),
	COLUMN(named_search, places),
	{ 0 },
};

static const struct column need_columns[] = {
	COLUMN(tool_need, tool),
	SPEC_COLUMN(tool_need, version),
	COLUMN(tool_need, from_sm),
	COLUMN(tool_need, when),
	COLUMN(tool_need, places),
	COLUMN(tool_need, cccl),
	COLUMN(tool_need, if_missing),
	COLUMN(tool_need, if_unfit),
	SPEC_COLUMN(tool_need, accepts),
	COLUMN(tool_need, makes),
	COLUMN(tool_need, not_older_than),
	COLUMN(tool_need, same_major),
	COLUMN(tool_need, links_from),
	COLUMN(tool_need, includes_cccl),
	{ 0 },
};

static const struct column user_columns[] = {
	COLUMN(tool_user, name),
	COLUMN(tool_user, packages),
	COLUMN(tool_user, module),
	COLUMN(tool_user, part_of),
	COLUMN(tool_user, after),
	COLUMN(tool_user, loses),
	COLUMN(tool_user, cure),
	COLUMN(tool_user, only_alone),
	COLUMN(tool_user, when),
	COLUMN(tool_user, unless),
	COLUMN(tool_user, eased_by),
	ROWS_COLUMN(tool_user, needs, need_columns),
	{ 0 },
};

static const struct column tables[] = {
	ROWS_COLUMN(compiler_tables, tools, tool_columns),
	ROWS_COLUMN(compiler_tables, searches, search_columns),
	ROWS_COLUMN(compiler_tables, users, user_columns),
	{ 0 },
};

struct data_file compilers_file = { "data/compilers.cfg", tables, sizeof(struct compiler_tables),
	                            NULL };

static const struct compiler_tables *all(void)
{
	return data_load(&compilers_file);
}

struct tool_user_list tool_users(void)
{
	return all()->users;
}

const struct cuda_tool *cuda_tool_named(const char *name)
{
	for_each (const struct cuda_tool, tool, all()->tools)
		if (str_eq(tool->name, name))
			return tool;
	return NULL;
}

static const struct named_search *search_named(const char *name)
{
	for_each (const struct named_search, search, all()->searches)
		if (str_eq(search->name, name))
			return search;
	return NULL;
}

struct strlist places_in_full(struct strlist places)
{
	struct strlist full = { 0 };

	for_each (const char, place, places) {
		const struct named_search *search = search_named(str_skip(place, "@"));

		strlist_add_all(&full, search ? places_in_full(search->places) : STRLIST(place));
	}
	return full;
}
