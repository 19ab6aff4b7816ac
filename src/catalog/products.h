/* What the planner can choose. data/products.cfg and data/releases.txt explain the columns. */
#ifndef CUDACFG_PRODUCTS_H
#define CUDACFG_PRODUCTS_H

#include "catalog/table.h"

struct product_limit {
	const char *version, *needs, *avoid;
};

struct variant {
	const char *version, *processor;
	struct version cuda;
	const char *cudnn, *cubin, *ptx;
};

struct product {
	const char *name, *names, *projects, *install, *extras, *for_cpu, *common;
	const char *leader, *index, *blind, *source, *stub, *stub_version;
	const char *conda, *conda_build, *conda_with, *conda_code;
	const char *cxx11_abi, *old_abi;
	bool is_often_for_cpu, needs_nvrtc;
	struct strlist libraries;
	LIST_OF(product_limit_list, const struct product_limit) limits;
	LIST_OF(variant_list, const struct variant) variants;
};

struct source_package {
	const char *names, *needs, *cuda_option;
	int lowest_sm;
	bool downloads, compiles_later;
};

struct release {
	const char *project, *version, *processor, *python;
	struct version glibc;
	const char *source;
	struct version cuda, cudnn;
	const char *cubin, *ptx;
	struct version cubin_needs, ptx_needs;
	const char *needs;
};

LIST_OF(product_list, const struct product);
LIST_OF(release_list, const struct release);

extern struct data_file products_file;

struct product_list products(void);

/* For a package's name in lower case with underscores. NULL for any other package. */
const struct product *product_named(const char *name);

/* Whether two products can exclude each other by what they ask of this package. */
bool is_shared_package(const char *name);
/* Whether the package uses the GPU but has no rows, so that the planner cannot judge it. */
bool is_unjudged_gpu_package(const char *name);
/* Whether frameworks bring the package, in a release of their own choice. */
bool is_framework_part(const char *name);
/* The packages whose version is that of their CUDA. */
struct strlist packages_numbered_as_cuda(void);
/* Packages without rows whose every release pins one PyTorch. */
struct strlist packages_pinning_torch(void);
/* The usual names of the extras that make a package use the GPU. */
struct strlist gpu_extras(int cuda_major);
/* The product whose GPU code conda keeps in a package of that name; or NULL. */
const struct product *product_with_code_in(const char *name);

/* What happens when a GPU package is installed from its source; NULL if that is not known. */
const struct source_package *source_package_named(const char *name);

bool has_product(struct product_list list, const struct product *product);

/* The first of its names: "torch". */
const char *product_key(const struct product *product);
struct strlist product_keys(void);

/* The product that it is built against, or NULL. */
const struct product *product_leader(const struct product *product);

/* Those of the projects that match the pattern, for one processor. */
struct release_list releases_of(const char *projects, const char *processor);

/* The day on which the releases were read: "2026-12-27". */
const char *releases_date(void);

#endif
