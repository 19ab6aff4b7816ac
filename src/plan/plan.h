/*
 * The planner: one build of each wanted product, such that all work on the target and with each
 * other. It weighs only these products and the packages that they share. Everything else is left
 * to the installer.
 */
#ifndef CUDACFG_PLAN_H
#define CUDACFG_PLAN_H

#include "plan/suitability.h"

/* A product that the plan must hold. A companion, such as torchvision, follows its leader. */
struct wish {
	const struct product *product;
	struct version cuda; /* the major that its name or its extra asks for, if any */
	const char *tag;     /* the variant that it asks for, or NULL */
	bool uses_system;    /* NVIDIA's libraries do not come from wheels */

	/* What is there now, or NULL. That is kept if it can be, and else the nearest is taken. */
	const struct build *present;
	bool is_named;   /* the user asks for it, and so gets the newest all the same */
	bool is_doubted; /* it stays only if the table says that it fits */
	bool must_change;
	bool must_be_native; /* PTX will not do */
};

/* A range for a product, or for a package that products need. */
struct limit {
	const char *name; /* in the form of struct package */
	const char *spec;
	const char *label; /* "torch>=2.11", or "the pin of vllm 0.6.3 (torch==2.4.0)" */
};

LIST_OF(wish_list, struct wish);
LIST_OF(limit_list, struct limit);

struct problem {
	const struct target *target;
	struct version python;   /* or unknown */
	struct wish_list wishes; /* an earlier one gets its choice first */
	struct limit_list limits;
	const char *cuda; /* a spec, or NULL */
	bool pypi_only;   /* other indexes serve only a wish that has a tag */
};

/* Adds a wish for the product, and one for its leader, unless they are there. Returns the first. */
struct wish *problem_wish(struct problem *problem, const struct product *product);
/* NULL if there is none. */
struct wish *problem_wish_for(const struct problem *problem, const struct product *product);
void problem_limit(struct problem *problem, const char *name, const char *spec, const char *label);

/* What the limits allow of a product. */
const char *problem_product_spec(const struct problem *problem, const struct product *product);

/* The builds that the wish and the limits allow, whether or not they fit; the newest first. */
struct build_list wish_builds(const struct problem *problem, const struct wish *wish);

/* What speaks against the build on its own, or NULL. */
const struct mismatch *problem_mismatch(const struct problem *problem, const struct build *build);

/* One build for each wish, in their order. None if nothing fits. */
struct build_list plan_solve(const struct problem *problem);

/* All that the builds want of other packages. */
struct requirement_list plan_wants(struct build_list builds);

/* The cap that keeps the installer from a cuDNN which is too new for the GPUs; or NULL. */
const struct requirement *plan_cudnn_cap(const struct problem *problem, struct build_list builds);

/* What to ask the installer for: the builds, and the pins that it would not find by itself. */
struct strlist plan_requirements(const struct problem *problem, struct build_list builds);

/* The index that some of the builds come from, or NULL. */
const char *plan_index(struct build_list builds);

#endif
