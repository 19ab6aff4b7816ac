/* A stack as another project is told of it: through a prefix of links, or else where it lies. */
#ifndef CUDACFG_VIEW_H
#define CUDACFG_VIEW_H

#include "select/stack.h"

struct view {
	const struct stack *stack;
	const char *prefix; /* or NULL */
	const char *root;   /* for CUDA_HOME */
	const char *nvcc;   /* or NULL */
	struct strlist include_dirs;
	struct strlist link_dirs;

	/* NULL without a cuDNN; the second also without its headers. */
	const char *cudnn_root, *cudnn_include_dir, *cudnn_lib_dir;

	/* For `run --python`, or NULL; see emit/run_folder.h. */
	const struct python *python;
	const char *pip_dir;
};

struct view stack_view(const struct stack *stack, const char *prefix);

/* The root if it holds the whole stack and no other software, and so may come first; or NULL. */
const char *view_sole_folder(const struct view *view);

/* What a project should be compiled for. Where no GPU is known, that is all the common ones. */
struct arch_list project_arches(const struct stack *stack);
/* A sentence on that guess, or NULL. */
const char *project_assumption(const struct stack *stack);

/* The same as CMake and as the stack's framework spell them. */
struct strlist cmake_arches(const struct stack *stack);
struct strlist framework_arches(const struct stack *stack);

#endif
