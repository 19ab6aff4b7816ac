/* A toolkit and a cuDNN that belong together, and the flags that make a build use just those. */
#ifndef CUDACFG_SELECT_STACK_H
#define CUDACFG_SELECT_STACK_H

#include "select/compiler.h"
#include "select/request.h"

struct stack {
	const struct inventory *inventory;
	const struct toolkit *toolkit;
	const struct cudnn *cudnn; /* NULL only from select_toolkit_alone() */

	struct arch_list arches;
	bool arch_is_assumed;
	const struct compiler *compiler; /* nvcc's host compiler, or NULL */
	bool needs_ccbin;
	bool force_inlines;
	bool pin;

	/* Ordered so that each file comes from its own install; no system folders. */
	struct strlist include_dirs;
	struct strlist lib_dirs;

	struct strlist reasons;
};

LIST_OF(stack_list, struct stack);

/* Sets the two lists of folders. Returns why no order of them works, or NULL. */
const char *stack_arrange(struct stack *stack);

enum ability stack_ability(const struct stack *stack);
const char *stack_label(const struct stack *stack);
/* A sentence on what keeps it from building C, or CUDA if `with_nvcc`; or NULL. */
const char *stack_shortfall(const struct stack *stack, bool with_nvcc);
/* A sentence on the architecture that was assumed, or NULL. */
const char *stack_assumption(const struct stack *stack);

/* flags.c: for gcc and clang; the first suits nvcc too. */
struct strlist stack_cflags(const struct stack *stack);
struct strlist stack_libs(const struct stack *stack);
/* flags.c: for nvcc. */
struct strlist stack_nvcc_cflags(const struct stack *stack);
struct strlist stack_nvcc_libs(const struct stack *stack);

/* Fail with the reason if a path of the stack cannot stand in a linker's flags, or in nvcc's. */
bool stack_check_libs(const struct stack *stack, struct error *error);
bool stack_check_nvcc(const struct stack *stack, struct error *error);

/* environment.c: the variables that make other tools take this stack. */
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
