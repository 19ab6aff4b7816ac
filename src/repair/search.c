#include "repair/search.h"

#include "base/pool.h"
#include "plan/installed.h"

enum {
	MAX_ROUNDS = 8
};

bool finding_blocks(const struct finding *finding)
{
	return finding->severity == SEVERITY_ERROR ||
	       (finding->severity == SEVERITY_WARNING && finding->lean && finding->is_unexamined);
}

const struct finding *review_blocker(const struct list_review *review)
{
	for_each (struct finding, finding, review->diagnosis->findings)
		if (finding_blocks(finding) && !is_excused(review->diagnosis, finding))
			return finding;
	return NULL;
}

bool review_uses_cuda(const struct list_review *review)
{
	for_each (struct consumer, consumer, review->diagnosis->consumers)
		if (consumer->cuda.count || consumer->has_faults || consumer->has_gpu_code)
			return true;
	return false;
}

const struct consumer *review_culprit(const struct list_review *review,
                                      const struct finding *finding)
{
	for_each (struct consumer, consumer, review->diagnosis->consumers)
		if (consumer->subject == finding->subject)
			return consumer;
	return NULL;
}

const struct list_review *search_review(const struct search *search, struct package_listing *exact,
                                        struct strlist excused, struct resolver *resolver)
{
	const struct list_review *start = search->request->start;
	struct outlook *outlook = COPY(start->outlook);
	struct diagnosis *diagnosis = MAKE(struct diagnosis, start->diagnosis->inventory,
	                                   .silenced = start->diagnosis->silenced);

	strlist_add_all(&diagnosis->excused, start->diagnosis->excused);
	strlist_add_all(&diagnosis->excused, excused);
	for_each (struct pending, pending, start->pending)
		list_add(&diagnosis->gpu_packages, pending->entries.items[0]->name);
	outlook->resolver = resolver ? resolver : outlook->resolver;
	outlook->resolution = (struct resolution){ .exact = exact };
	return diagnose_list(diagnosis, outlook);
}

/*
 * The extras and groups that are not chosen limit the versions, but are not judged. Their
 * companions are, since those have to follow the framework.
 */
static const struct list_review *review_of_chosen(const struct search *search,
                                                  struct package_listing *exact)
{
	const struct package_listing *asked = search->request->start->outlook->asked;
	struct package_listing *chosen = COPY(exact);
	struct strlist names = { 0 };

	if (search->whole == asked)
		return search_review(search, exact, names, NULL);
	for_each (struct requirement, entry, exact->entries)
		if (listing_entry(asked,
		                  str_or(map_get(&search->old_names, entry->name), entry->name)) ||
		    (product_named(entry->name) && product_named(entry->name)->leader &&
		     search->baseline &&
		     listing_entry(search->baseline, product_named(entry->name)->leader)) ||
		    (search_word(search, entry->name) &&
		     !listing_entry(search->whole, entry->name)))
			list_add(&names, entry->name);

	struct map wanted = listing_closure(exact, names);

	chosen->entries = (struct requirement_list){ 0 };
	for_each (struct requirement, entry, exact->entries)
		if (map_get(&wanted, entry->name))
			list_add(&chosen->entries, entry);
	return search_review(search, chosen, (struct strlist){ 0 }, NULL);
}

static enum lean lean_of(const struct list_review *review)
{
	for_each (struct finding, finding, review->diagnosis->findings)
		if (finding->lean && finding->severity > SEVERITY_NOTE &&
		    !is_excused(review->diagnosis, finding))
			return finding->lean;
	return LEAN_NOWHERE;
}

/* A package that moves takes its frameworks along, so their versions are then left open. */
static bool learn(struct search *search, const struct list_review *review)
{
	bool has_renamed = search_rename(search, review);
	bool has_bounded = !has_renamed && search_bound(search, review);
	bool has_proposed = search_propose(search, review);

	if (!search->lean || has_bounded)
		search->lean = lean_of(review);
	if (has_bounded)
		search->proposal.is_firm = search->insists = false;
	return !search->result.obstacle.count && !search->result.doubt &&
	       (has_renamed || has_bounded || has_proposed);
}

const char *as_sentence(const char *clause)
{
	return str_fmt("%s%s", clause, str_ends(clause, ".") ? "" : ".");
}

static void give_up(struct search *search, const char *conflict)
{
	strlist_add_all(&search->result.obstacle, search->proposal.collision);
	if (!search->result.obstacle.count)
		list_add(&search->result.obstacle, str_fmt("The releases that suit the target "
		                                           "cannot be installed together: %s",
		                                           as_sentence(conflict)));
}

static void leave_unconfirmed(struct search *search, const char *doubt)
{
	search->result.revision = search_revision(search, NULL, false);
	search->result.doubt = doubt;
	if (!search->result.revision.amendments.count)
		strlist_add_all(&search->result.obstacle, search->proposal.collision);
}

static size_t count_blockers(const struct list_review *review)
{
	size_t count = 0;

	for_each (struct finding, finding, review->diagnosis->findings)
		count += finding_blocks(finding) && !is_excused(review->diagnosis, finding);
	return count;
}

/* The installer has other ways to satisfy the revised list than the search had. */
static bool confirm(struct search *search, const struct package_listing *exact,
                    const struct list_review *found, bool pins_all)
{
	const struct outlook *outlook = search->request->start->outlook;
	struct search_result *result = &search->result;

	result->revision = search_revision(search, exact, pins_all);

	struct package_listing *revised = revision_apply(&result->revision, search->whole);

	revised->is_likely_cached = true;

	struct resolution resolution =
		resolver_resolve(outlook->resolver, revised, outlook->locked);
	const struct list_review *review =
		resolution.exact ? review_of_chosen(search, resolution.exact) : NULL;
	bool holds = review && count_blockers(review) <= count_blockers(found);

	result->outcome = holds ? review : NULL;
	result->doubt = holds    ? NULL
	                : review ? str_fmt("the installer then takes other releases, and %s",
	                                   review_blocker(review)->message)
	                         : str_or(resolution.failure, resolution.conflict);
	return holds;
}

/* A bound matters if the result has the release at it, or if it keeps its package out. */
static struct strlist reasons_of_bounds(const struct search *search,
                                        const struct package_listing *exact)
{
	struct strlist reasons = { 0 };

	for_each (struct exclusion, bound, search->exclusions)
		if (map_get(&search->bounds, bound->name) &&
		    (str_eq(bound->spec, NO_VERSION) ||
		     (listing_entry(exact, bound->name) &&
		      str_eq(spec_pin(listing_entry(exact, bound->name)->spec),
		             bound->spec + strspn(bound->spec, SPEC_OPERATORS)))))
			strlist_add(&reasons, bound->reason);
	return reasons;
}

/* A framework whose builds are packages of different names cannot be changed by adding a line. */
static const char *about_bringer(const struct list_review *review, const struct finding *finding)
{
	const struct consumer *culprit = review_culprit(review, finding);

	for_each (struct requirement, entry, review->listing->entries) {
		for_each (const char, name,
		          product_named(entry->name) ? (struct strlist){ 0 }
		                                     : entry->origin.depends) {
			const struct product *product = product_named(name);

			if (culprit && product && product->name == culprit->name &&
			    (product->is_often_for_cpu || product->source) &&
			    !listing_entry(review->outlook->asked, name))
				return str_fmt(
					"%s brings %s. Choose another of its extras or releases, "
					"or install it "
					"all and run cudacfg fix, which takes that build out.",
					entry->written, str_replace(name, "_", "-"));
		}
	}
	return NULL;
}

/* A fault that no release cures, such as a missing compiler, does not hold the others back. */
static void conclude(struct search *search, const struct package_listing *exact,
                     const struct list_review *review)
{
	const struct finding *blocker = review_blocker(review);

	strlist_add_all(&search->result.reasons, reasons_of_bounds(search, exact));
	if (review_uses_cuda(search->request->start) && !review_uses_cuda(review)) {
		search->result.obstacle = search->result.reasons;
		list_add(&search->result.obstacle,
		         "The only releases that remain bring nothing that uses the GPU.");
	} else if (blocker && (blocker->lean || !blocker->steps.count)) {
		strlist_add_all(&search->result.obstacle, STRLIST(as_sentence(blocker->message),
		                                                  about_bringer(review, blocker)));
		strlist_add_all(&search->result.obstacle, search->proposal.collision);
	} else if (!confirm(search, exact, review, search->request->pins_all) &&
	           !search->request->pins_all) {
		confirm(search, exact, review, true);
	}
}

/* A plan that needs an index which does not answer gives way to one from PyPI. */
static struct resolution resolve_anywhere(struct search *search, const struct list_review *review)
{
	struct resolution resolution = search_resolve(search);
	const char *index = search->proposal.sources.index;
	struct search fallback = *search;

	if (!resolution.failure || !index || review->outlook->resolver->forbidden)
		return resolution;
	fallback.pypi_only = true;
	search_propose(&fallback, review);

	struct resolution from_pypi =
		fallback.proposal.collision.count ? resolution : search_resolve(&fallback);

	if (!from_pypi.exact)
		return resolution;
	*search = fallback;
	list_add(&search->result.reasons, str_fmt("The index for +%s builds might allow a smaller "
	                                          "change, but did not answer.",
	                                          index_tag(index)));
	return from_pypi;
}

static void run_rounds(struct search *search)
{
	const struct list_review *review = search->request->start;

	for (int round = 1;; round++) {
		struct resolution resolution = resolve_anywhere(search, review);

		if (resolution.failure)
			leave_unconfirmed(search, resolution.failure);
		else if (resolution.conflict)
			give_up(search, resolution.conflict);
		if (!resolution.exact)
			return;
		review = review_of_chosen(search, resolution.exact);
		search->insists = !search->proposal.is_firm;

		struct proposal used = search->proposal;

		if (round < MAX_ROUNDS && learn(search, review))
			continue;
		used.collision = search->proposal.collision;
		search->proposal = used;
		if (search->result.doubt)
			leave_unconfirmed(search, search->result.doubt);
		else if (!search->result.obstacle.count)
			conclude(search, resolution.exact, review);
		return;
	}
}

/* Why the resolver cannot be asked about changes to this list, or NULL. */
static const char *hindrance(const struct search *search)
{
	const struct outlook *outlook = search->request->start->outlook;
	const struct revision *sources = &search->proposal.sources;

	/* The index that has not answered may be one that the plan does without. */
	if (resolver_offline(outlook->resolver) ||
	    (outlook->resolution.failure && !sources->changes_index))
		return str_or(outlook->resolution.failure, resolver_offline(outlook->resolver));
	if (search->result.doubt)
		return search->result.doubt;
	if (!outlook->asked->entries.count)
		return "the file that the lock was made from is not beside it";
	for_each (struct requirement, entry, outlook->asked->entries)
		if (entry->build && outlook->asked->is_complete)
			return "the list is an export, which does not say what was asked for";
	return NULL;
}

static bool is_fixed(const struct search_request *request, const struct requirement *entry)
{
	for_each (struct requirement, fixed, request->fixed)
		if (entry->is_optional && str_eq(fixed->place, entry->place))
			return true;
	return false;
}

static struct search_result search_in(const struct search_request *request,
                                      const struct package_listing *whole)
{
	const struct list_review *start = request->start;
	const struct outlook *outlook = start->outlook;
	struct search search = { request, whole, outlook->resolution.exact,
		                 .exclusions = exclusions_for(start->problem.target, true),
		                 .pypi_only = request->pypi_only };

	for_each (struct requirement, entry, search.whole->entries)
		if (!is_fixed(request, entry))
			list_add(&search.entries, entry);
	outlook->resolver->purpose = "the installer is resolving other releases over the network";

	bool has_lead = learn(&search, start);

	if (request->first.words.count && !search.bounds.count && !search.old_names.count) {
		search.proposal = request->first;
		search.tried = (struct map){ 0 };
	}
	if (search.result.obstacle.count)
		return search.result;
	if (hindrance(&search))
		leave_unconfirmed(&search, hindrance(&search));
	else if (has_lead || request->first.words.count || review_blocker(start))
		run_rounds(&search);
	else
		search.result.outcome = start;
	return search.result;
}

/* An extra that is not chosen may need an index or a system that is not at hand. */
struct search_result search_releases(const struct search_request *request)
{
	const struct outlook *outlook = request->start->outlook;
	const struct package_listing *whole = outlook_whole(outlook);
	struct search_result result = search_in(request, whole);
	struct search_result chosen = result.outcome || whole == outlook->asked
	                                      ? result
	                                      : search_in(request, outlook->asked);

	if (result.outcome || !chosen.outcome)
		return result;
	list_add(&chosen.reasons,
	         "The extras and groups that are not chosen could not be resolved with this "
	         "change, so the project's tool may refuse to lock it.");
	return chosen;
}
