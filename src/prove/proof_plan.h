/* What to prove: the flags or files to use, and where the mapped files must then come from. */
#ifndef CUDACFG_PROOF_PLAN_H
#define CUDACFG_PROOF_PLAN_H

#include "diagnose/diagnose.h"

struct plan {
	const struct inventory *inventory;
	const char *label;

	/* To compile; `compiler` is empty if the libraries are to be loaded directly. */
	struct strlist compiler;
	struct strlist cflags;
	struct strlist libs;
	bool with_cublas;
	const char *nvcc; /* NULL for no kernel */
	struct strlist nvcc_flags;

	/* To load directly. */
	const char *why_not_compiled;
	struct strlist libraries;

	struct strlist rpath; /* that a library inherits from a program with these flags */
	bool is_jit_only;
	bool has_borrowed_headers; /* so they may be of another minor release than the runtime */
	const char *cudnn_dir;
	struct strlist toolkit_dirs;
	struct version cudnn_version; /* that the configuration states, if it does */
	struct version cuda_release;  /* that cuDNN must be built for, if not the probe's runtime */

	const struct install *toolkit;   /* of a stack, which has to bring NVRTC; or NULL */
	const struct consumer *consumer; /* a framework to run in its own Python, or NULL */
	const char *nvrtc;               /* that such a framework loads, if it has no cuDNN */
	struct strlist gpu_mask;         /* NAME=value, to hide the GPUs that it does not serve */

	/* Known before anything runs. An error among them fails the first stage. */
	struct finding_list findings;
	/* Inferred of the driver and the GPUs. These stop nothing, and explain a failed run. */
	struct finding_list suspicions;
};

LIST_OF(plan_list, struct plan);

/* With cudacfg's own flags. */
struct plan *plan_for_stack(const struct stack *stack, struct error *error);

/*
 * The stack to prove, or NULL. If only what is inferred of this machine's driver and GPUs rules
 * every stack out, this is the best one regardless, and `suspicions` gets the reasons.
 */
const struct stack *stack_to_prove(const struct inventory *inventory, const struct request *request,
                                   struct finding_list *suspicions);

/* Hides the GPUs that the stack leaves out, and says so. `inventory` has them all. */
void plan_hide_other_gpus(struct plan *plan, const struct inventory *inventory,
                          const struct stack *stack);

/* With the flags that pkg-config gives for a package's name or a .pc file's path. */
struct plan *plan_for_pkg_config(const struct inventory *inventory, const char *name,
                                 struct error *error);

/* One for each framework that is meant for a GPU, with the files that it would load. */
struct plan_list plans_for_frameworks(const struct diagnosis *diagnosis);

/* For a plan with someone else's flags: start one, fill in `cflags` and `libs`, then adopt them. */
struct plan *plan_new(const struct inventory *inventory, const char *label);
bool plan_adopt_flags(struct plan *plan, struct error *error);
/* Adds an error, with that fix, if any of the folders is gone. */
void plan_require_dirs(struct plan *plan, struct strlist dirs, struct step *fix);

#endif
