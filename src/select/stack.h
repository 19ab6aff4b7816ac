/* A toolkit, a cuDNN and further components that belong together. */
#ifndef CUDACFG_STACK_H
#define CUDACFG_STACK_H

#include "scan/installs/compiler.h"
#include "scan/python/python.h"
#include "select/request.h"

struct stack {
	const struct inventory *inventory;
	const struct toolkit *toolkit;
	const struct cudnn *cudnn; /* NULL if none was wanted */

	struct copy_list compilers; /* the toolkit's NVRTC and nvJitLink, if cuDNN can use them */
	struct wanted_list with;
	struct copy_list required; /* by --with, followed by the components that those need */
	struct copy_list others;   /* whatever else is installed with the toolkit */

	/* The toolkit that compiles its kernels: its own, a borrowed one, or NULL. */
	const struct toolkit *nvcc_from;

	struct arch_list arches;
	bool arch_is_assumed;
	bool arch_is_requested; /* by the options or the settings, and not taken from the target */
	const struct compiler *compiler; /* nvcc's host compiler, or NULL */
	bool needs_ccbin;
	bool force_inlines;
	bool pin;
	bool beats_all_unnamed; /* see rank.h */

	/* Ordered so that each file comes from its own install; no system folders. */
	struct strlist include_dirs;
	struct strlist lib_dirs;
	struct strlist system_lib_dirs; /* those that hold a library which its flags link */

	struct strlist reasons;
};

LIST_OF(stack_list, struct stack);

/* One copy of each component that its flags link, cuDNN first. */
struct copy_list stack_copies(const struct stack *stack);
/* The paths of those, and of cuDNN's sub-libraries. */
struct strlist stack_libraries(const struct stack *stack);

/*
 * The paths of those of cuDNN's sub-libraries that a program can be made to need. The engines of
 * recent releases need libcuda.so.1, and a program that pinned them would not link without a
 * driver.
 */
struct strlist stack_pinned_parts(const struct stack *stack);

/* The stack's copy of a component, linked or not; or NULL. */
const struct copy *stack_copy_of(const struct stack *stack, const struct component *component);

/* The toolkit whose headers a project gets: the one that lends its nvcc, or else its own. */
const struct toolkit *stack_build_toolkit(const struct stack *stack);

/* The Python's framework whose extensions this stack is for, or NULL. */
const struct framework *stack_framework(const struct stack *stack);

/* A sentence if the Python's framework builds no extensions with this stack's nvcc; or NULL. */
const char *stack_framework_refusal(const struct stack *stack);

/*
 * Sets the further copies and the lists of folders. If no order of them works, returns a
 * file of another install that would win; else NULL. With `has_prefix`, other headers in the
 * compiler's default folders do no harm.
 */
const char *stack_arrange(struct stack *stack, bool has_prefix);

/* Adds each of `more` that is new, and that is not searched anyway. */
void add_unless_default(struct machine *machine, struct strlist *dirs, struct strlist more,
                        struct strlist default_dirs);

/* It names the toolkit that lends an nvcc too. */
const char *stack_label(const struct stack *stack);
/* The same without the paths. */
const char *stack_versions(const struct stack *stack);
/* A sentence on what keeps it from building C, or CUDA if `with_nvcc`; or NULL. */
const char *stack_lack(const struct stack *stack, bool with_nvcc);
/* A sentence on the architecture that was assumed, or NULL. */
const char *stack_assumption(const struct stack *stack);

#endif
