/*
 * The search for releases that work. The table proposes and the resolver confirms:
 *
 *   1. Each finding teaches something: a plan from the table for the frameworks, or for any other
 *      package a bound on its versions, which is found by reading some of its releases.
 *   2. The resolver gets the list with those, and with the releases shut out that are known to
 * fail. If it finds a conflict, more of the list's own ranges are loosened.
 *   3. Its answer is reviewed like any list. If that has faults, the search goes back to step 1.
 *   4. The differences become a revision, which is resolved and reviewed once more, as it stands.
 */
#ifndef CUDACFG_SEARCH_H
#define CUDACFG_SEARCH_H

#include "diagnose/list/list_review.h"
#include "packages/revision.h"
#include "plan/exclusions.h"

/* The table's plan for the frameworks. */
struct proposal {
	struct requirement_list
		words;            /* those that are optional only hold a framework where it is */
	bool is_firm;             /* else only its names and extras count, and not its versions */
	struct revision sources;  /* its changes of indexes and channels */
	struct strlist collision; /* why the table has no plan */
};

struct search_request {
	const struct list_review *start;
	struct requirement_list fixed; /* ranges that no fix may change */
	struct proposal first; /* to try in place of the table's first plan, if it has words */
	bool pypi_only;
	bool pins_all; /* the revision pins each package that it names, and every framework */
};

struct search_result {
	struct revision revision;          /* it may be empty */
	const struct list_review *outcome; /* of the revised list; NULL if that is not known */
	const char *doubt;       /* why the revision is not confirmed, as a clause; or NULL */
	struct strlist obstacle; /* sentences on why nothing works, if that is so */
	struct strlist reasons;  /* sentences on the releases that were passed over */
};

struct search_result search_releases(const struct search_request *request);

/* Whether it keeps its subject from working; and the first such finding, or NULL. */
bool finding_blocks(const struct finding *finding);
const struct finding *review_blocker(const struct list_review *review);

/* Whether it has found any package that uses CUDA, or ought to. */
bool review_uses_cuda(const struct list_review *review);

/* The consumer that the finding is about, or NULL. */
const struct consumer *review_culprit(const struct list_review *review,
                                      const struct finding *finding);

/* With a full stop, unless the clause ends in one. */
const char *as_sentence(const char *clause);

/* The rest is shared by the parts of this module. */

struct search {
	const struct search_request *request;
	const struct package_listing *whole;    /* what the project asks for */
	const struct package_listing *baseline; /* what it gets now; NULL if that is not known */
	struct requirement_list entries;  /* those of `whole` that may change, after renaming */
	struct map old_names;             /* by the new ones */
	struct exclusion_list exclusions; /* with the bounds */
	struct map bounds;                /* a name -> the release at its bound */
	struct proposal proposal;
	struct product_list affected; /* the products that some proposal has changed */
	enum lean lean;
	bool pypi_only;
	bool insists; /* the resolver has had its way, and the frameworks still failed */
	struct map tried;
	struct strlist kept; /* the entries that a trial must not loosen */
	struct search_result result;
};

/* Reviews an exact listing for the same target. `excused` adds to those of the start, and
 * `resolver` may take the place of its resolver. */
const struct list_review *search_review(const struct search *search, struct package_listing *exact,
                                        struct strlist excused, struct resolver *resolver);

/* Sets the proposal from a review. Returns whether that asks for something new. */
bool search_propose(struct search *search, const struct list_review *review);

/* The proposal's word on a package, or NULL. */
const struct requirement *search_word(const struct search *search, const char *name);

/* Renames packages and extras for another CUDA, and bounds other packages. True if any is new. */
bool search_rename(struct search *search, const struct list_review *review);
bool search_bound(struct search *search, const struct list_review *review);

/* Resolves with as few of the list's ranges loosened as will do. */
struct resolution search_resolve(struct search *search);

/* Whether the entry only repeats what a framework brings, or is one that the proposal replaces. */
bool search_may_drop(const struct search *search, const struct requirement *entry);

/* Without the extras that the proposal decides. */
struct strlist search_kept_extras(const struct search *search, const struct requirement *entry);

/* The revision that leads to an exact listing; with NULL, to the proposal. */
struct revision search_revision(const struct search *search, const struct package_listing *exact,
                                bool pins_all);

#endif
