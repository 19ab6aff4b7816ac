/* The part of list_review.h that says which lines to change. */
#include "diagnose/list/list_review.h"

#include "base/path.h"
#include "base/pool.h"
#include "plan/collision.h"
#include "plan/reasons.h"
#include "remedy/conda_steps.h"

/* The limits on the first `count` of the wishes. */
static struct limit_list limits_of_first(const struct problem *problem, struct limit_list all,
                                         size_t count)
{
	struct limit_list kept = { 0 };

	for_each (struct limit, limit, all)
		for (size_t i = 0; i < count; i++)
			if (product_named(limit->name) == problem->wishes.items[i]->product)
				list_add(&kept, limit);
	return kept;
}

static bool pins_shared(struct limit_list limits)
{
	for_each (struct limit, limit, limits)
		if (!product_named(limit->name) && !str_eq(limit->name, "numpy"))
			return true;
	return false;
}

static bool changes_nothing(struct build_list builds, struct build_list picks)
{
	size_t same = 0;

	for_each (const struct build, build, builds)
		for_each (const struct build, pick, picks)
			same += build == pick;
	return same == builds.count;
}

/* Keeps as many of the list's ranges as possible, and gives up the main framework's last. */
static struct step_list steps_for_wheels(const struct problem *as_listed, struct build_list picks,
                                         struct build_list to_replace, bool only_warns)
{
	struct problem problem = *as_listed;

	problem.wishes = (struct wish_list){ 0 };
	for_each (const struct product, product, products())
		if (problem_wish_for(as_listed, product))
			problem_wish(&problem, product);
	for_each (const struct build, pick, picks)
		problem_wish(&problem, pick->product)->present = pick;
	for_each (const struct build, pick, to_replace)
		problem_wish(&problem, pick->product)->present = pick;

	/* Dropping the pin of a library is a smaller change than another index. */
	problem.pypi_only = true;

	struct build_list builds = plan_solve(&problem);
	bool drops_pins = !builds.count && pins_shared(as_listed->limits);

	problem.pypi_only = false;
	for (size_t kept = problem.wishes.count + 1; !builds.count && kept-- > 0;) {
		problem.limits = limits_of_first(&problem, as_listed->limits, kept);
		builds = plan_solve(&problem);
	}
	if (!builds.count)
		return problem.wishes.count
		               ? STEPS(step_advise("%s",
		                                   strlist_join(plan_collision(&problem), " ")))
		               : (struct step_list){ 0 };

	if (only_warns && changes_nothing(builds, picks))
		return STEPS(step_advise("no other release suits the target better"));

	const char *index = plan_index(builds);
	const char *source = plan_source_remark(&problem, builds);

	return STEPS(step_advise("in the list, ask for %s%s%s",
	                         strlist_join(plan_requirements(&problem, builds), " "),
	                         index ? str_fmt(", with --extra-index-url %s", index) : "",
	                         drops_pins ? "; remove the pins of their dependencies (nvidia-*, "
	                                      "cuda-*, triton), or export it again"
	                                    : ""),
	             source ? step_advise("%s", source) : NULL);
}

/* The package of the list that depends on that one, or NULL. */
static const char *bringer_of(const struct list_review *review, const struct requirement *brought)
{
	for_each (struct requirement, entry,
	          listing_entry(review->outlook->asked, brought->name)
	                  ? (struct requirement_list){ 0 }
	                  : review->listing->entries)
		if (strlist_has(entry->origin.depends, brought->name))
			return entry->written;
	return NULL;
}

static bool has_variants(const char *name)
{
	for_each (const struct framework_facts, facts, known_frameworks())
		if (str_matches(name, str_or(facts->variants, "")))
			return true;
	return false;
}

static bool is_at_fault(const struct list_review *review, const struct product *product)
{
	for_each (struct consumer, consumer, review->diagnosis->consumers)
		if (consumer->name == product->name)
			for_each (struct finding, finding,
			          consumer_findings(consumer, review->diagnosis->findings))
				if (finding->severity == SEVERITY_ERROR &&
				    !str_eq(finding->id, "component-missing"))
					return true;
	return false;
}

/* A framework with a package for each CUDA cannot be changed by adding a line. */
static void add_bringers(struct step_list *steps, const struct list_review *review)
{
	for_each (struct requirement, entry, review->listing->entries) {
		const struct product *product = product_named(entry->name);
		const char *bringer =
			product && has_variants(entry->name) ? bringer_of(review, entry) : NULL;

		if (bringer && is_at_fault(review, product))
			list_add(
				steps,
				step_advise(
					"%s brings %s, so choose another of its extras or releases",
					bringer, entry->written));
	}
}

static void gather_problem(struct list_review *review)
{
	for_each (struct requirement, entry, review->outlook->asked->entries)
		if (*entry->spec && !entry->build &&
		    (product_named(entry->name) || is_shared_package(entry->name) ||
		     wheel_component(entry->name)))
			problem_limit(&review->problem, entry->name, entry->spec,
			              requirement_text(entry));
	/* A companion that has no row has to change with its leader. */
	for_each (struct pending, pending, review->pending)
		if (pending->listed && pending->listed->product->leader && !pending->listed->build)
			list_add(&review->to_replace, MAKE(struct build, pending->listed->product,
			                                   .version = pending->listed->version));
}

struct step_list review_fix(struct list_review *review)
{
	const struct outlook *outlook = review->outlook;
	struct step *of_conda =
		review->of_conda.wishes.count
			? conda_plan_step(review->diagnosis->inventory, installer_of_any_python(),
	                                  &review->of_conda)
			: NULL;
	struct step_list steps = { 0 };
	bool only_warns = true;

	for_each (struct finding, finding, review->diagnosis->findings)
		only_warns &= finding->severity == SEVERITY_NOTE ||
		              (finding->severity == SEVERITY_WARNING && finding->gpus.count);
	gather_problem(review);
	if (review->has_other_index)
		list_add(&steps,
		         step_advise("take PyTorch's index for other hardware out of %s",
		                     outlook->asked->indexes.users_have_tag
		                             ? "your settings for pip or uv: pip.conf, uv.toml, or "
		                               "a variable that starts with PIP_ or UV_"
		                             : "the project's files"));
	steps_add_all(&steps, steps_for_wheels(&review->problem, review->picks, review->to_replace,
	                                       only_warns));
	add_bringers(&steps, review);
	if (of_conda)
		list_add(&steps, step_advise("make the environment from %s",
		                             strlist_join(of_conda->packages, " ")));
	if (steps.count && review->skipped.count)
		list_add(&steps, step_advise("a package that is built against these has to change "
		                             "with them; check again to see"));
	if (steps.count && !str_eq(outlook->file, outlook->asked->file))
		list_add(&steps, step_advise("make that change in %s, and lock again",
		                             path_name(outlook->asked->file)));
	return steps.count
	               ? steps
	               : STEPS(step_advise("cudacfg advise names releases that fit the target"));
}
