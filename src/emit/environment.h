/* The variables that make other tools take a stack. */
#ifndef CUDACFG_EMIT_ENVIRONMENT_H
#define CUDACFG_EMIT_ENVIRONMENT_H

#include "select/stack.h"

struct assignment {
	const char *name;
	struct strlist values; /* several are joined by semicolons, as CMake's lists are */
};

LIST_OF(assignment_list, struct assignment);

struct assignment_list stack_variables(const struct stack *stack);
/* One folder each, to be put in front of the variable's list in this order. */
struct assignment_list stack_search_paths(const struct stack *stack);
/* The whole environment for a command, with entries that lead to other installs taken out. */
struct strlist stack_environment(const struct stack *stack);

#endif
