/* The check before an install: a list of packages, judged by the table of releases. */
#ifndef CUDACFG_LIST_REVIEW_H
#define CUDACFG_LIST_REVIEW_H

#include "diagnose/diagnose.h"
#include "packages/listing.h"
#include "plan/plan.h"

/*
 * Sets the consumers and the findings. The caller sets `inventory` and `silenced`. Returns a
 * sentence for each thing that was not judged.
 */
struct strlist diagnose_list(struct diagnosis *diagnosis, const struct package_listing *listing);

/* The rest is shared by the parts of this module. */

/* The packages by which a conda list states its CUDA. */
#define CONDA_CUDA "cuda_version|cudatoolkit|pytorch_cuda|cuda_cudart|cuda_toolkit"

#define BEYOND_ANY_RELEASE "9999"

/* What a list asks of one product, over all of its lines. */
struct listed {
	const struct product *product;
	const char *spec, *tag;
	struct version cuda;  /* that a name, an extra, a tag or a build string states */
	const char *build;    /* conda's build string; NULL for a wheel */
	bool has_gpu_name;    /* some line asks for more than a build for the CPU */
	bool has_extra;       /* that brings NVIDIA's wheels */
	const char *mismatch; /* why its lines cannot work on any target, as a predicate; or NULL */
	bool has_cudnn_extra;
	bool is_source;
	bool tag_is_offered; /* by an extra index, which PyPI's newer releases beat */
};

LIST_OF(listed_list, struct listed);

/* In the order of the products. A companion brings its leader along. */
struct listed_list listed_products(const struct package_listing *listing);

/* The version that a list pins a package to, by a pattern of names; or unknown. */
struct version listed_version(const struct package_listing *listing, const char *names);

/* What was not judged, other than the products. */
struct strlist listed_omissions(const struct package_listing *listing);

/* The lines to change, so that the list works. `picks` are the installer's, or none. */
struct step_list list_fix(const struct problem *as_listed, struct build_list picks,
                          struct build_list to_replace);

struct list_review {
	struct diagnosis *diagnosis;
	const struct package_listing *listing;
	struct listed_list products;
	struct problem problem;  /* the products that the table has, as an installer sees them */
	struct build_list picks; /* the installer's choice for those */
	struct build_list to_replace; /* stand-ins for the lines that are at fault in themselves */
	struct problem of_conda;      /* the products that conda would install */
};

/* Each adds to the diagnosis. A finding leaves its consumer in doubt. */
struct consumer *review_consumer(struct list_review *review, const char *name, const char *version,
                                 struct version cuda);
struct finding *review_report(struct list_review *review, const struct consumer *consumer,
                              const char *id, enum severity severity, const char *predicate);
void review_mismatch(struct list_review *review, const struct consumer *consumer,
                     const struct mismatch *mismatch);

/* Judges one of the builds that the installer would pick. */
void review_pick(struct list_review *review, const struct build *build);

/* Says of a consumer why it gets no verdict. */
void review_unexamined(struct list_review *review, const struct consumer *consumer,
                       const char *predicate);

/* Whether the Python is certain. Otherwise it is the one on PATH, which the list may not be for. */
bool review_knows_python(const struct list_review *review);

/* Judges the lines themselves: wheels for other systems, and what could not be read or decided. */
void review_lines(struct list_review *review);

#endif
