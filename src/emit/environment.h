/* The variables that make other tools take a stack. */
#ifndef CUDACFG_ENVIRONMENT_H
#define CUDACFG_ENVIRONMENT_H

#include "emit/view.h"

struct assignment {
	const char *name;
	struct strlist values; /* several are joined by semicolons, as CMake's lists are */
};

LIST_OF(assignment_list, struct assignment);

struct assignment_list view_variables(const struct view *view);
/* Those that are set only where the user has not set them. */
struct assignment_list view_defaults(const struct view *view);
/* One folder each, to be put in front of the variable's list in this order. */
struct assignment_list view_search_paths(const struct view *view);
/* Flags for the front of each variable, such as LDFLAGS. */
struct assignment_list view_flag_variables(const struct view *view);
/* Those for LDFLAGS; NULL if it would need quotes, which its readers differ on. */
const char *view_ldflags(const struct view *view);
/* What the Find modules of CMake projects read, and the flags that they start with. */
struct assignment_list view_cmake_paths(const struct view *view);
struct strlist view_include_flags(const struct view *view);
struct strlist view_link_flags(const struct view *view);

/*
 * The whole environment for a command, with entries that lead to other installs taken out.
 * `python_dir` goes first on PATH; it may be NULL.
 */
struct strlist view_environment(const struct view *view, const char *python_dir);

#endif
