/* What the arguments of advise ask for. */
#ifndef CUDACFG_CLI_QUESTION_H
#define CUDACFG_CLI_QUESTION_H

#include "catalog/products.h"
#include "cli/cli.h"
#include "packages/listing.h"
#include "plan/plan.h"

struct question {
	const struct inventory *inventory;
	const struct python *python;     /* named, active or a venv at hand; or NULL */
	struct requirement_list entries; /* of all packages but CUDA, Python and Theano */
	const char *cuda, *cudnn;        /* specs, or NULL */
	bool wants_nvcc, wants_toolkit, wants_theano;
	const char *theano; /* its version, or NULL */
	struct version python_version;
	bool names_python; /* an operand gives that version */
	bool pypi_only, no_cudnn;
	bool needs_resolver; /* it names a list, or a package that the table does not have */
	struct strlist remarks;
};

struct answer {
	struct step_list steps; /* none if nothing fits */
	struct strlist reasons;
	bool names_python; /* it is for another Python than the question was, and says so */
	bool is_unsure;    /* some part was not examined, or the installer could not be asked */
};

/* advise.c: the planner's problem for the products, with or without those that are installed. */
struct problem question_problem(const struct question *question, bool with_installed);

/* The usual name of everything that advise knows without the resolver. */
struct strlist question_package_names(void);

bool read_question(const struct context *context, struct question *question, struct error *error);

/* In the order of their table. */
struct product_list named_products(const struct question *question);

#endif
