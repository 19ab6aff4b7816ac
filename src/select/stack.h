/* A toolkit and a cuDNN that belong together. */
#ifndef CUDACFG_SELECT_STACK_H
#define CUDACFG_SELECT_STACK_H

#include "scan/compiler.h"
#include "select/request.h"

struct stack {
	const struct inventory *inventory;
	const struct toolkit *toolkit;
	const struct cudnn *cudnn; /* NULL only from select_toolkit_alone() */

	struct copy_list
		compilers; /* the toolkit's NVRTC and nvJitLink, if this cuDNN can use them */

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

/* One copy of each component that its flags link, cuDNN first. */
struct copy_list stack_copies(const struct stack *stack);

/*
 * The paths of those of cuDNN's sub-libraries that a program can be made to need. The engines of
 * recent releases need libcuda.so.1, and a program that pinned them would not link without a
 * driver.
 */
struct strlist stack_pinned_parts(const struct stack *stack);

/* Sets the compilers and the two lists of folders. Returns why no order of them works, or NULL. */
const char *stack_arrange(struct stack *stack);

enum ability stack_ability(const struct stack *stack);
const char *stack_label(const struct stack *stack);
/* A sentence on what keeps it from building C, or CUDA if `with_nvcc`; or NULL. */
const char *stack_shortfall(const struct stack *stack, bool with_nvcc);
/* A sentence on the architecture that was assumed, or NULL. */
const char *stack_assumption(const struct stack *stack);

#endif
