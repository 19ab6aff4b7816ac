/* What the arguments of advise ask for. */
#ifndef CUDACFG_CLI_QUESTION_H
#define CUDACFG_CLI_QUESTION_H

#include "catalog/products.h"
#include "cli/cli.h"
#include "packages/listing.h"

struct question {
	const struct inventory *inventory;
	const struct python *python;     /* named, active or a venv at hand; or NULL */
	struct requirement_list entries; /* of products, and of the packages that they share */
	const char *cuda, *cudnn;        /* specs, or NULL */
	bool wants_nvcc, wants_toolkit, wants_theano;
	const char *theano; /* its version, or NULL */
	struct version python_version;
	bool pypi_only, no_cudnn;
	struct strlist remarks;
};

/* The usual name of everything that advise can be asked for. */
struct strlist question_package_names(void);

bool read_question(const struct context *context, struct question *question, struct error *error);

/* In the order of their table. */
struct product_list named_products(const struct question *question);

#endif
