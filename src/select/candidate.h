/* The inside of selection: whether an install can be part of a stack at all. */
#ifndef CUDACFG_CANDIDATE_H
#define CUDACFG_CANDIDATE_H

#include "select/select.h"

struct fitting {
	const struct inventory *inventory;
	const struct request *request;
	const struct compiler *compiler; /* --ccbin, or nvcc's default; may be NULL */
	bool checks_only_folders; /* check who may write to an install's folders, but not its files
	                           */
};

struct fitting fitting_for(const struct inventory *inventory, const struct request *request);

/* Whether anyone may write to a part of it, and the user has not named it. */
bool is_open_and_unnamed(const struct fitting *fitting, const struct install *install);

/* A toolkit with what follows from choosing it. */
struct candidate {
	const struct toolkit *toolkit;
	struct arch_list arches;
	bool needs_ptx; /* a GPU here is of a later generation than it knows */
	const struct compiler *compiler;
	struct copy_list required; /* by --with */
};

/* Each returns what rules the install or the pair out, or NULL. */
struct install_mismatch *toolkit_mismatch(const struct fitting *fitting,
                                          struct candidate *candidate);
struct install_mismatch *cudnn_mismatch(const struct fitting *fitting, const struct cudnn *cudnn);
struct install_mismatch *pair_mismatch(const struct candidate *candidate,
                                       const struct cudnn *cudnn);

/*
 * NVIDIA's wheels seldom have an nvcc. For a framework's extensions, this gives the stack
 * that of the nearest release that the framework accepts, if another toolkit has one.
 */
void borrow_nvcc(struct stack *stack, const struct request *request);

/* Whether pair_mismatch() would accept the pair, without the cost of a sentence. */
bool cudnn_is_built_for(const struct cudnn *cudnn, struct version cuda);

struct install_mismatch *reject(const struct install *install, const char *finding,
                                const char *reason, enum remedy remedy);

#endif
