/*
 * The check before an install. It judges the releases that an installer will take: first by the
 * table, their names and their pins, and if all that passes, by the files of the other GPU
 * packages.
 */
#ifndef CUDACFG_LIST_REVIEW_H
#define CUDACFG_LIST_REVIEW_H

#include "diagnose/diagnose.h"
#include "packages/resolve/outlook.h"
#include "plan/plan.h"
#include "scan/python/contents.h"

/*
 * Sets the consumers and the findings. The caller sets `inventory` and `silenced`. A finding that
 * other releases would cure may have no steps yet; repair/repair.h finds those.
 */
struct list_review *diagnose_list(struct diagnosis *diagnosis, const struct outlook *outlook);

/* A sentence for each thing that was not judged. */
struct strlist review_omissions(const struct list_review *review);

/* Words for a package that the index lacks altogether, with the nearest `likely` name; or NULL. */
const char *review_unknown_name(const struct list_review *review, struct strlist likely);

/* Lets reviews read what is installed there, in place of fetching it. */
void review_use_installed(struct resolver *resolver, const struct python *python);

/* The rest is shared by the parts of this module, and read by repair/. */

/* The packages by which a conda list states its CUDA. */
#define CONDA_CUDA "cuda_version|cudatoolkit|pytorch_cuda|cuda_cudart|cuda_toolkit"

#define BEYOND_ANY_RELEASE "9999"

/* What a list asks of one product, over all of its entries. */
struct listed {
	const struct product *product;
	const char *version; /* if it is pinned; else NULL */
	const char *tag;
	struct version cuda; /* that a name, an extra, a tag or a build string states */
	const char *build;   /* conda's build string; NULL for a wheel */
	bool has_gpu_name;   /* some entry asks for more than a build for the CPU */
	bool has_extra;      /* that brings NVIDIA's wheels */
	const char
		*mismatch; /* why its entries cannot work on any target, as a predicate; or NULL */
	bool has_cudnn_extra;
	bool is_source;
	bool tag_is_offered; /* by an index beside PyPI, which may not have that version */
	bool tag_is_unknown; /* only the installer can tell which index it comes from */
	struct requirement_list entries;
};

LIST_OF(listed_list, struct listed);

/* In the order of the products. A companion brings its leader along. */
struct listed_list listed_products(const struct package_listing *listing);

/* The version that a list pins a package to, by a pattern of names; or unknown. */
struct version listed_version(const struct package_listing *listing, const char *names);

/* 12.6 for "cu126", "cuda126" or "cuda12.6", and 12 for "cu12" or "cuda12x"; else unknown. */
struct version cuda_stated_in(const char *text);

/* A consumer of which only its files can tell. */
struct pending {
	struct consumer *consumer;
	struct requirement_list entries;
	const struct listed *listed; /* or NULL */
	bool was_fetched;
	bool is_compiled; /* by the files that were fetched */
};

struct list_review {
	struct diagnosis *diagnosis;
	const struct outlook *outlook;
	const struct package_listing *listing; /* exact if it could be made so */
	struct listed_list products;
	struct build_list picks;      /* those of the products that are judged as builds */
	const struct consumer *torch; /* PyTorch, if it is a build with CUDA; else NULL */
	LIST_OF(pending_list, struct pending) pending;
	struct strlist
		skipped; /* the labels of those that were not fetched, since the list fails */

	/* For the fix. */
	struct problem problem; /* with a wish for each of the picks */
	struct build_list
		to_replace;      /* stand-ins for the entries that are at fault in themselves */
	struct problem of_conda; /* the products that conda would install */
};

/* Adds the consumers and their findings, without steps or verdicts. */
struct list_review *review_list(struct diagnosis *diagnosis, const struct outlook *outlook);

/* Each adds to the diagnosis. A finding leaves its consumer in doubt. */
struct consumer *review_consumer(struct list_review *review, const char *name, const char *version,
                                 struct version cuda);
struct finding *review_report(struct list_review *review, const struct consumer *consumer,
                              const char *id, enum severity severity, const char *predicate);
void review_mismatch(struct list_review *review, const struct consumer *consumer,
                     const struct mismatch *mismatch);

/* Says of a consumer why it gets no verdict. */
void review_unexamined(struct list_review *review, const struct consumer *consumer,
                       const char *predicate);

/* Judges one of the builds that the installer takes. */
void review_pick(struct list_review *review, struct consumer *consumer, const struct build *build);

/* Judges the packages that are no products by their names, and adds them to `pending`. */
void review_others(struct list_review *review);

/* Judges a package that the installer has to build. */
void review_source(struct list_review *review, struct consumer *consumer,
                   const struct requirement *entry);

/* Whether the finding is silenced, or about an excused consumer. */
bool is_excused(const struct diagnosis *diagnosis, const struct finding *finding);

/* Has the pending packages fetched, once for all reviews of the outlook, and judges their files. */
void review_fetched(struct list_review *review);

/* Judges the PyTorch and the CUDA runtime that a fetched wheel is built against. */
void review_links(struct list_review *review, const struct pending *pending,
                  const struct python *python, const struct extension *extension,
                  struct strlist with_code);

/* Judges the entries themselves: wheels for other systems, and what could not be read or decided.
 */
void review_lines(struct list_review *review);

/* Whether the list names a package that is no product and whose dependencies are unknown. */
bool review_has_unresolved(const struct list_review *review);

#endif
