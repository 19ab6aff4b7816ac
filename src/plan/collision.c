#include "plan/collision.h"

#include "base/pool.h"
#include "base/text.h"

enum demand_kind {
	DEMAND_WISH,
	DEMAND_BUILD, /* the CUDA or the variant that a wish asks for */
	DEMAND_LIMIT,
	DEMAND_CUDA,
	DEMAND_PYTHON,
	DEMAND_GLIBC,
	DEMAND_DRIVER,
	DEMAND_GPU,
};

struct demand {
	enum demand_kind kind;
	const void *which;
	const char *label;
};

LIST_OF(demand_list, struct demand);

static void add_demand(struct demand_list *list, enum demand_kind kind, const void *which,
                       const char *label)
{
	list_add(list, MAKE(struct demand, kind, which, label));
}

static struct demand_list demands_of(const struct problem *problem)
{
	const struct target *target = problem->target;
	struct demand_list list = { 0 };

	for (size_t i = problem->wishes.count; i-- > 0;)
		add_demand(&list, DEMAND_WISH, problem->wishes.items[i]->product,
		           problem->wishes.items[i]->product->name);
	if (target->glibc.count)
		add_demand(&list, DEMAND_GLIBC, NULL,
		           str_fmt("glibc %s", version_text(target->glibc)));
	if (problem->python.count)
		add_demand(&list, DEMAND_PYTHON, NULL,
		           str_fmt("Python %s", version_text(problem->python)));
	for_each (struct limit, limit, problem->limits)
		add_demand(&list, DEMAND_LIMIT, limit, limit->label);
	for_each (struct wish, wish, problem->wishes)
		if (wish->tag || wish->cuda.count)
			add_demand(&list, DEMAND_BUILD, wish->product,
			           str_fmt("the %s build of %s",
			                   wish->tag ? wish->tag
			                             : str_fmt("CUDA %d", wish->cuda.part[0]),
			                   wish->product->name));
	if (problem->cuda)
		add_demand(&list, DEMAND_CUDA, NULL, str_fmt("CUDA %s", problem->cuda));
	if (target->driver)
		add_demand(&list, DEMAND_DRIVER, NULL, driver_label(target->driver));
	for_each (struct gpu, gpu, target->gpus)
		add_demand(&list, DEMAND_GPU, gpu, gpu_label(gpu));
	return list;
}

static struct wish_list wishes_without(struct wish_list wishes, const struct demand *demand)
{
	struct wish_list kept = { 0 };

	for_each (struct wish, wish, wishes) {
		struct wish *copy = COPY(wish);

		if (demand->kind == DEMAND_BUILD && demand->which == wish->product) {
			copy->cuda = (struct version){ 0 };
			copy->tag = NULL;
		}
		if (demand->kind != DEMAND_WISH || demand->which != wish->product)
			list_add(&kept, copy);
	}
	return kept;
}

static struct problem without(const struct problem *problem, const struct demand *demand)
{
	struct problem rest = *problem;
	struct target *target = COPY(problem->target);

	rest.target = target;
	rest.wishes = wishes_without(problem->wishes, demand);
	rest.limits = (struct limit_list){ 0 };
	for_each (struct limit, limit, problem->limits)
		if (limit != demand->which)
			list_add(&rest.limits, limit);
	target->gpus = (struct gpu_list){ 0 };
	for_each (struct gpu, gpu, problem->target->gpus)
		if (gpu != demand->which)
			list_add(&target->gpus, gpu);
	rest.cuda = demand->kind == DEMAND_CUDA ? NULL : rest.cuda;
	rest.python.count = demand->kind == DEMAND_PYTHON ? 0 : rest.python.count;
	target->glibc.count = demand->kind == DEMAND_GLIBC ? 0 : target->glibc.count;
	target->driver = demand->kind == DEMAND_DRIVER ? NULL : target->driver;
	return rest;
}

static bool is_solved(const struct problem *problem)
{
	return !problem->wishes.count || plan_solve(problem).count;
}

static struct strlist labels_of(struct demand_list demands, bool wishes)
{
	struct strlist labels = { 0 };

	for (size_t i = 0; i < demands.count; i++) {
		const struct demand *demand = demands.items[wishes ? demands.count - 1 - i : i];

		if ((demand->kind == DEMAND_WISH) == wishes)
			strlist_add_new(&labels, demand->label);
	}
	return labels;
}

static const char *headline(const struct problem *core, struct demand_list demands)
{
	struct strlist names = labels_of(demands, true);
	struct strlist others = labels_of(demands, false);

	if (names.count > 1)
		return str_fmt("%s cannot share an environment%s%s", strlist_enumerate(names),
		               others.count ? ", given " : "", strlist_enumerate(others));
	if (!others.count)
		return str_fmt("cudacfg knows no build of %s with CUDA for %s",
		               strlist_first(names), core->target->processor);
	return str_fmt("No build of %s%s suits %s%s", strlist_first(names),
	               core->pypi_only && core->wishes.items[0]->product->index ? " on PyPI" : "",
	               others.count == 2 ? "both " : "", strlist_enumerate(others));
}

/* What is installed if that may stay, or else the newest that would do on its own; or NULL. */
static const struct build *first_choice(const struct problem *problem, struct wish *wish)
{
	struct problem alone = *problem;

	alone.wishes = (struct wish_list){ 0 };
	list_add(&alone.wishes, wish);

	struct build_list builds = plan_solve(&alone);

	return builds.count ? builds.items[0] : NULL;
}

static const char *example(const struct problem *core, struct version python)
{
	struct wish *wish = core->wishes.items[0];

	if (core->wishes.count > 1) {
		const struct build *first = first_choice(core, wish);
		const struct build *second = first_choice(core, core->wishes.items[1]);

		return first && second
		               ? str_or(builds_refused(first, second), builds_clash(first, second))
		               : NULL;
	}

	const struct build *shown = NULL;

	/* The newest for this Python, built for the oldest CUDA, which asks least. */
	for_each (const struct build, build, wish_builds(core, wish))
		if (mismatch_is_certain(problem_mismatch(core, build)) &&
		    (!shown || str_eq(shown->version, build->version) ||
		     (build_mismatch_to_install(shown, core->target, python) &&
		      !build_mismatch_to_install(build, core->target, python))))
			shown = build;
	if (shown)
		return str_fmt("%s %s", build_label(shown),
		               build_mismatch_text(problem_mismatch(core, shown)));
	return wish->must_change
	               ? NULL
	               : str_fmt("cudacfg's list of releases (dated %s) has no such release",
	                         releases_date());
}

static const char *solution_text(const struct problem *problem)
{
	return shell_join(plan_requirements(problem, plan_solve(problem)));
}

/* The first later branch that helps, or for a GPU that the driver has dropped, the last earlier. */
static const char *other_driver(struct problem relaxed, const struct driver *present)
{
	struct target target = *relaxed.target;
	const char *earlier = NULL;

	relaxed.target = &target;
	for_each (const struct cuda_release, release, cuda_tables()->toolkits) {
		int branch = release_branch(release);

		target_set_driver(&target, str_fmt("%d", branch), NULL);
		if (!plan_solve(&relaxed).count)
			continue;
		if (version_compare(target.driver->cuda, present->cuda) >= 0)
			return str_fmt("Driver %d would resolve that.", branch);
		earlier = str_fmt("Driver %d would resolve that.", branch);
	}
	return earlier;
}

static const char *other_python(struct problem relaxed)
{
	enum {
		NEWEST_MINOR = 14,
		OLDEST_MINOR = 6
	};

	for (int minor = NEWEST_MINOR; minor >= OLDEST_MINOR; minor--) {
		relaxed.python = (struct version){ { 3, minor }, 2 };
		if (plan_solve(&relaxed).count)
			return str_fmt("An environment with Python 3.%d would resolve that.",
			               minor);
	}
	return NULL;
}

static const char *way_out(const struct problem *problem, const struct demand *demand)
{
	struct problem relaxed = without(problem, demand);
	const struct product *product = demand->which;

	if (!relaxed.wishes.count || !plan_solve(&relaxed).count)
		return NULL;
	switch (demand->kind) {
	case DEMAND_WISH:
		if (product->leader || problem_wish_for(&relaxed, product) ||
		    relaxed.wishes.items[0]->product->leader)
			return NULL;
		return "Two environments, one for each, would resolve that.";
	case DEMAND_DRIVER:
		return other_driver(relaxed, problem->target->driver);
	case DEMAND_PYTHON:
		return other_python(relaxed);
	case DEMAND_GLIBC:
		return "A container with a newer system would resolve that.";
	case DEMAND_GPU:
		return relaxed.target->gpus.count
		               ? "Two environments, one for each kind of GPU, would resolve that."
		               : NULL;
	default:
		return str_fmt("Without %s, this fits: %s.", demand->label,
		               solution_text(&relaxed));
	}
}

/* Where versions are in the way, other versions are the answer, and not a second environment. */
static struct strlist ways_out(const struct problem *problem, struct demand_list colliding,
                               size_t wishes)
{
	enum {
		MOST_NAMED = 4
	};
	struct problem unlimited = *problem;
	struct strlist limits = { 0 };
	struct strlist ways = { 0 };
	bool one_is_enough = false;

	for_each (struct demand, demand, demands_of(problem)) {
		if (demand->kind != DEMAND_LIMIT && demand->kind != DEMAND_BUILD)
			continue;
		unlimited = without(&unlimited, demand);
		strlist_add_new(&limits, demand->label);
		one_is_enough |= way_out(problem, demand) != NULL;
	}

	bool versions_help = limits.count && (one_is_enough || limits.count <= MOST_NAMED) &&
	                     plan_solve(&unlimited).count;

	if (versions_help && !one_is_enough)
		list_add(&ways, str_fmt("Without %s, this fits: %s.", strlist_enumerate(limits),
		                        solution_text(&unlimited)));
	for (size_t i = colliding.count; i-- > 0;)
		if (colliding.items[i]->kind != DEMAND_WISH || (wishes > 1 && !versions_help))
			strlist_add_new(&ways, way_out(problem, colliding.items[i]));
	return ways;
}

struct strlist plan_collision(const struct problem *problem)
{
	struct problem core = *problem;
	struct demand_list colliding = { 0 };
	struct problem anywhere = *problem;

	for_each (struct demand, demand, demands_of(problem)) {
		struct problem rest = without(&core, demand);

		if (is_solved(&rest))
			list_add(&colliding, demand);
		else
			core = rest;
	}

	const char *detail = example(&core, problem->python);
	struct strlist sentences = STRLIST(str_fmt("%s%s%s.", headline(&core, colliding),
	                                           detail ? ": " : "", str_or(detail, "")));

	strlist_add_all(&sentences, ways_out(problem, colliding, core.wishes.count));
	anywhere.pypi_only = false;
	if (problem->pypi_only && plan_solve(&anywhere).count)
		list_add(&sentences,
		         str_fmt("%s has a build that fits: %s.", plan_index(plan_solve(&anywhere)),
		                 solution_text(&anywhere)));
	return sentences;
}
