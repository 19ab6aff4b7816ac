/* The variables that make other tools take a stack. */
#ifndef CUDACFG_ENVIRONMENT_H
#define CUDACFG_ENVIRONMENT_H

#include "emit/view.h"

/* These record what cudacfg has set, so that a later run can tell it from the user's values. */
#define OUR_FLAGS "CUDACFG_%s"
#define OUR_GUESS "CUDACFG_GUESSED_%s"

struct assignment {
	const char *name;
	struct strlist values; /* several are joined by semicolons, as CMake's lists are */
};

LIST_OF(assignment_list, struct assignment);

/* No values, or a NULL value, add nothing. `names` are separated by spaces. */
void assignments_add(struct assignment_list *list, const char *name, struct strlist values);
void assignments_add_each(struct assignment_list *list, const char *names, const char *value);

/* Those that name the stack; and those with the record of our flags. */
struct assignment_list view_stack_variables(const struct view *view);
struct assignment_list view_variables(const struct view *view);
/* Those that are set only where the user has not set them. */
struct assignment_list view_defaults(const struct view *view);
/* One folder each, to be put in front of the variable's list in this order. */
struct assignment_list view_search_paths(const struct view *view);
/* Flags for the front of each variable, such as LDFLAGS. */
struct assignment_list view_flag_variables(const struct view *view);
/* The same for `run`. It lists every such variable, even with no value. */
struct assignment_list view_flags_in_run(const struct view *view);
/* Those for LDFLAGS; NULL if it would need quotes, which its readers differ on. */
const char *view_ldflags(const struct view *view);
/* What the Find modules of CMake projects read, and the flags that they start with. */
struct assignment_list view_cmake_paths(const struct view *view);
struct strlist view_include_flags(const struct view *view);
struct strlist view_link_flags(const struct view *view);

#endif
