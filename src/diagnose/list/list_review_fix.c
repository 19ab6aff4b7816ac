/* The part of list_review.h that says which lines to change. */
#include "diagnose/list/list_review.h"

#include "plan/collision.h"
#include "plan/reasons.h"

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

/* Keeps as many of the list's ranges as possible, and gives up the main framework's last. */
struct step_list list_fix(const struct problem *as_listed, struct build_list picks,
                          struct build_list to_replace)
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
