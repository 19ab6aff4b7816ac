/* Constraints in, one stack out. */
#ifndef CUDACFG_SELECT_H
#define CUDACFG_SELECT_H

#include "select/stack.h"

/* What would make a rejected install, or another in its place, serve. */
enum remedy {
	REMEDY_OTHER_RELEASE,
	REMEDY_BUILD_PARTS,
	REMEDY_COMPONENTS,
	REMEDY_REINSTALL,
	REMEDY_OLDER_COMPILER,
	REMEDY_OTHER_COMPILER, /* which is installed */
	REMEDY_CLOSE_FOLDERS,
	REMEDY_NAME_IT,
};

/* Why an install cannot be used: it misses the target or the request, or lacks a part. */
struct install_mismatch {
	const struct install *install;
	const char *finding; /* the id that it is reported under */
	const char *reason;
	enum remedy remedy;

	int gcc;                          /* for an older compiler: its major */
	struct wanted_list unmet;         /* for components */
	const struct constraint *version; /* if that is what it misses */
	bool by_request; /* nothing is wrong with it, but something else was asked for */
};

LIST_OF(install_mismatch_list, struct install_mismatch);

struct selection {
	const struct stack *stack; /* or NULL */
	/* Installs that could not serve; when there is no stack, also the pairs that could not. */
	struct install_mismatch_list mismatches;
	const struct toolkit *best_toolkit; /* the newest that could serve, or NULL */
	/* The stack of every other command, if it lacks the nvcc or headers required; or NULL. */
	const struct stack *usual;
};

/*
 * If no stack serves every GPU that was found, the oldest ones are left out, here and below. The
 * stack's inventory then has a target with only those that it serves.
 *
 * A stack for a framework's extensions may borrow its nvcc and headers; see stack_build_toolkit().
 */
struct selection select_stack(const struct inventory *inventory, const struct request *request);

/*
 * The same for a scan that may have stopped early. It finishes the scan, and replaces the
 * inventory, unless no further install could change the choice. The stack's `reasons` may then be
 * incomplete.
 */
struct selection select_stack_or_scan_on(struct inventory **inventory,
                                         const struct request *request);

/* A stack with the best toolkit and no cuDNN, or NULL. */
const struct stack *select_toolkit_alone(const struct inventory *inventory,
                                         const struct request *request);

/* Why that toolkit's nvcc cannot build for the request with the host compiler at hand, or NULL. */
const struct install_mismatch *nvcc_mismatch(const struct inventory *inventory,
                                             const struct request *request,
                                             const struct toolkit *toolkit);

/* Every consistent stack, the best first. */
struct stack_list select_all(const struct inventory *inventory, const struct request *request);

#endif
