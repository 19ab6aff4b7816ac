/* The part of search.h that asks the table for a plan. */
#include "repair/search.h"

#include "base/pool.h"
#include "plan/collision.h"
#include "remedy/conda_steps.h"

const struct requirement *search_word(const struct search *search, const char *name)
{
	const struct requirement *word = requirement_on(search->proposal.words, name);

	return word && !word->is_optional &&
	                       (search->proposal.is_firm || word->build || product_named(name))
	               ? word
	               : NULL;
}

/* Whether a warning or an error about the product has one of those ids. */
static bool has_fault(const struct list_review *review, const struct product *product,
                      const char *ids)
{
	for_each (struct finding, finding, review->diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE && str_matches(finding->id, ids) &&
		    review_culprit(review, finding) && !is_excused(review->diagnosis, finding) &&
		    review_culprit(review, finding)->name == product->name)
			return true;
	return false;
}

static void add_limits(struct problem *problem, struct requirement_list entries)
{
	for_each (struct requirement, entry, entries)
		if (*entry->spec && !entry->build &&
		    (product_named(entry->name) || is_shared_package(entry->name) ||
		     wheel_component(entry->name)))
			problem_limit(problem, entry->name, entry->spec,
			              entry->written
			                      ? requirement_text(entry)
			                      : str_or(entry->place, requirement_text(entry)));
}

/* The claims that the other packages have on the frameworks. */
enum claims {
	CLAIMS_OF_ALL,
	CLAIMS_OF_LISTED, /* those for which the list names versions */
	CLAIMS_OF_NONE,
};

static bool is_heeded(const struct search *search, const struct claim *claim, enum claims claims)
{
	return !product_named(claim->name) &&
	       (claims == CLAIMS_OF_ALL ||
	        (claims == CLAIMS_OF_LISTED &&
	         *str_or(requirements_spec(search->entries, claim->name), "")));
}

/* A wheel of NVIDIA's that another package needs rules out the ones that would overwrite it. */
static void add_rival_wheels(struct problem *problem, const struct list_review *review)
{
	for_each (struct requirement, user, review->listing->entries)
		for_each (const char, wheel, user->origin.depends)
			for_each (const char, major, wheel_majors()) {
				const struct component *component =
					product_named(user->name) ? NULL : wheel_component(wheel);
				const char *rival =
					component && !component->in_toolkit &&
							!is_framework_part(user->name)
						? wheel_for(str_fmt("%s.so", component->library),
				                            version_parse(major))
						: NULL;

				if (rival && wheels_overlap(wheel, rival))
					problem_limit(problem, rival, NO_VERSION,
					              str_fmt("the %s of %s",
					                      str_replace(wheel, "_", "-"),
					                      user->written));
			}
}

static void add_claims(struct problem *problem, const struct search *search,
                       const struct list_review *review, enum claims claims)
{
	for_each (struct requirement, entry, review->listing->entries)
		for_each (struct claim, claim, entry->origin.claims)
			if (product_named(entry->name) && is_heeded(search, claim, claims))
				problem_limit(problem, entry->name, claim->spec,
				              str_fmt("the pin of %s %s (%s%s)",
				                      str_replace(claim->name, "_", "-"),
				                      claim->version, entry->written, claim->spec));
}

static bool has_listed_claim(const struct search *search, const struct list_review *review)
{
	struct problem problem = { 0 };

	add_claims(&problem, search, review, CLAIMS_OF_LISTED);
	return problem.limits.count;
}

/* A package such as tensorflow-cpu is taken at its word, if another framework can use the GPU. */
static bool is_meant_for_cpu(const struct list_review *review, const struct product *product)
{
	if (!product->for_cpu || product->common ||
	    !listing_entry(review->listing, product->for_cpu) || product->is_often_for_cpu)
		return false;
	for_each (struct listed, other, review->products)
		if (other->product != product && !other->product->leader &&
		    !other->product->is_often_for_cpu)
			return true;
	return false;
}

static struct problem problem_of(const struct search *search, const struct list_review *review,
                                 bool wants_native)
{
	struct problem problem = { review->problem.target, .python = review->problem.python };
	struct build_list present = review->picks;

	list_unshare(&present);
	for_each (const struct build, build, review->to_replace)
		if (!is_meant_for_cpu(review, build->product))
			list_add(&present, build);
	/* A companion that has no row has to change with its leader. */
	for_each (struct pending, pending, review->pending)
		if (pending->listed && pending->listed->product->leader &&
		    !pending->listed->build &&
		    has_fault(review, product_leader(pending->listed->product), "*"))
			list_add(&present, MAKE(struct build, pending->listed->product,
			                        .version = pending->listed->version));
	for_each (const struct product, product, products()) {
		for_each (const struct build, build, present) {
			struct wish *wish =
				build->product == product ? problem_wish(&problem, product) : NULL;

			if (!wish)
				continue;
			wish->present = build;
			wish->must_be_native =
				wants_native && has_fault(review, product, "gpu-arch-unsupported");
		}
	}
	add_limits(&problem, search->request->fixed);
	return problem;
}

/* With the list's ranges for the first `count` of the wishes, or with all of its ranges. */
static struct build_list solve_with(struct problem *problem, struct problem bare,
                                    struct requirement_list entries, size_t count, bool pypi_only)
{
	struct requirement_list kept = { 0 };

	for_each (struct requirement, entry, entries) {
		bool is_kept = count > bare.wishes.count;

		for (size_t i = 0; !is_kept && i < count; i++)
			is_kept = product_named(entry->name) == bare.wishes.items[i]->product;
		if (is_kept)
			list_add(&kept, entry);
	}
	*problem = bare;
	problem->pypi_only = pypi_only;
	list_unshare(&problem->limits);
	add_limits(problem, kept);
	return plan_solve(problem);
}

/* Other GPU packages come from PyPI, and are built for its PyTorch. */
static bool may_use_index(const struct search *search, const struct list_review *review)
{
	for_each (struct pending, pending, review->pending)
		if (!pending->listed && !listing_tagged_index(search->whole))
			return false;
	return !search->pypi_only;
}

/* Keeps as many of the list's ranges as possible, and gives up the main framework's last. */
static struct build_list solve(const struct search *search, const struct list_review *review,
                               struct problem *problem)
{
	struct problem bare = *problem;
	bool pypi_only = !may_use_index(search, review);
	bool has_variant = false;

	for_each (const struct build, pick, review->picks)
		has_variant |= pick->tag != NULL;

	/* Dropping the pin of a library is a smaller change than another index. */
	struct build_list builds = solve_with(problem, bare, search->entries, bare.wishes.count + 1,
	                                      pypi_only || !has_variant);

	for (size_t kept = bare.wishes.count + 1; !builds.count && kept-- > 0;)
		builds = solve_with(problem, bare, search->entries, kept, pypi_only);
	return builds;
}

static struct build_list best_plan(const struct search *search, const struct list_review *review,
                                   enum claims claims, struct problem *problem)
{
	struct build_list builds = { 0 };

	for (int wants_native = 1; !builds.count && wants_native >= 0; wants_native--) {
		*problem = problem_of(search, review, wants_native);
		add_claims(problem, search, review, claims);
		if (claims != CLAIMS_OF_NONE && review_blocker(review) &&
		    !review_blocker(review)->lean)
			add_rival_wheels(problem, review);
		builds = solve(search, review, problem);
	}
	return builds;
}

static bool differs(const struct build *build, const struct build *present)
{
	return !present || !str_eq(build->project, present->project) ||
	       !str_eq(build->version, present->version) ||
	       !str_eq(str_or(build->tag, ""), str_or(present->tag, ""));
}

/* A list that reaches PyTorch's index through a mirror goes on doing so. */
static void choose_index(struct proposal *proposal, const struct package_listing *whole,
                         const struct build *build)
{
	const char *present = listing_tagged_index(whole);

	if (!build->product->index || build->product->leader ||
	    (build->tag ? str_eq(index_tag(present), build->tag)
	                : !present && !whole->indexes.torch_backend))
		return;
	proposal->sources.changes_index = true;
	proposal->sources.index =
		build->tag && str_has(present, "/whl/") && !str_ends(present, ".html")
			? str_replace(present, index_tag(present), build->tag)
			: build_index(build);
}

/* One framework's wheel of a library serves the others too. A cap on cuDNN is still needed. */
static bool is_brought_by_one(const struct search *search, struct build_list builds,
                              const struct requirement *word)
{
	for_each (const struct build, build, builds)
		if (wheel_component(word->name) && !strchr(word->spec, '<') &&
		    (build->product->index ||
		     (build->product->install && has_product(search->affected, build->product))) &&
		    requirement_on(build->needs, word->name))
			return true;
	return false;
}

static void add_wheels(struct search *search, const struct list_review *review,
                       const struct problem *problem, struct build_list builds)
{
	struct proposal *proposal = &search->proposal;
	struct build_list affected = { 0 };

	for_each (const struct build, build, builds) {
		if (!has_product(search->affected, build->product) &&
		    (differs(build, problem_wish_for(problem, build->product)->present) ||
		     has_fault(review, build->product, "component-missing|wrong-python-package") ||
		     (has_fault(review, build->product, "gpu-arch-unsupported") &&
		      plan_cudnn_cap(problem, builds))))
			list_add(&search->affected, build->product);
		if (has_product(search->affected, build->product)) {
			list_add(&affected, build);
			choose_index(proposal, search->whole, build);
			continue;
		}

		struct requirement *hold = entry_pinned(build->project, build->version);

		hold->is_optional = true;
		list_add(&proposal->words, hold);
	}
	for_each (const char, text, plan_requirements(problem, affected)) {
		struct requirement *word = entry_parse(text);

		word->origin.index = word->tag ? proposal->sources.index : NULL;
		if (!is_brought_by_one(search, builds, word))
			list_add(&proposal->words, word);
	}
}

static void add_conda(struct search *search, const struct list_review *review)
{
	struct proposal *proposal = &search->proposal;
	const struct package_listing *whole = search->whole;
	bool is_needed = false;

	for_each (struct wish, wish, review->of_conda.wishes) {
		if (has_fault(review, wish->product, "*") &&
		    !has_product(search->affected, wish->product))
			list_add(&search->affected, wish->product);
		is_needed |= has_product(search->affected, wish->product);
	}

	const struct step *step =
		is_needed ? conda_plan_step(review->diagnosis->inventory, installer_of_any_python(),
	                                    &review->of_conda)
			  : NULL;

	if (!step)
		return;
	for_each (const char, text, step->packages)
		list_add(&proposal->words, entry_parse_conda(text));
	if (whole->channels.count && !str_has(strlist_join(whole->channels, " "), "conda-forge") &&
	    str_matches(whole->channels.items[0], "pytorch|nvidia|defaults|anaconda"))
		proposal->sources.channel = "conda-forge";
	if (whole->conda_cuda &&
	    version_parse(whole->conda_cuda).part[0] != step->driver_cuda.part[0])
		proposal->sources.conda_cuda = version_text(version_first(step->driver_cuda, 1));
}

/* Whether the listing has all that the plan asks for, the wheels of its extras included. */
static bool is_met(const struct proposal *proposal, struct build_list builds,
                   const struct package_listing *listing)
{
	for_each (struct requirement, word, proposal->words) {
		const struct requirement *entry = listing_entry(listing, word->name);

		if (!word->is_optional &&
		    (!entry || !specs_meet(entry->spec, word->spec) || word->build ||
		     !str_eq(str_or(word->tag, ""), str_or(entry->tag, ""))))
			return false;
	}
	for_each (const struct build, build, builds)
		if (build->product->install && build_cudnn(build) &&
		    !listing_entry(listing, build_cudnn(build)->name))
			return false;
	return true;
}

static const char *identity_of(const struct proposal *proposal)
{
	struct strlist texts = STRLIST(proposal->is_firm ? "firm" : "open");

	for_each (struct requirement, word, proposal->words)
		strlist_add(&texts, word->is_optional ? NULL : entry_text(word));
	return strlist_join(texts, " ");
}

/*
 * Where the other packages' pins allow no plan, those packages have to move. The resolver is better
 * at that, so it first gets the plan without its versions.
 */
bool search_propose(struct search *search, const struct list_review *review)
{
	struct problem problem;
	struct build_list builds = best_plan(search, review, CLAIMS_OF_ALL, &problem);
	bool is_faulty = false;

	if (!builds.count && has_listed_claim(search, review))
		builds = best_plan(search, review, CLAIMS_OF_LISTED, &problem);
	search->proposal = (struct proposal){ .is_firm = builds.count || !problem.wishes.count ||
		                                         search->insists };
	if (!builds.count)
		builds = best_plan(search, review, CLAIMS_OF_NONE, &problem);
	if (!builds.count && problem.wishes.count)
		search->proposal.collision = plan_collision(&problem);
	add_wheels(search, review, &problem, builds);
	add_conda(search, review);
	for_each (const struct product, product, search->affected)
		is_faulty |= has_fault(review, product, "*");
	return is_faulty &&
	       (review_blocker(review) || !is_met(&search->proposal, builds, review->listing)) &&
	       map_first_visit(&search->tried,
	                       str_fmt("%d %s", search->insists, identity_of(&search->proposal)));
}
