#include "plan/plan.h"

#include "base/pool.h"

struct wish *problem_wish_for(const struct problem *problem, const struct product *product)
{
	for_each (struct wish, wish, problem->wishes)
		if (wish->product == product)
			return wish;
	return NULL;
}

struct wish *problem_wish(struct problem *problem, const struct product *product)
{
	struct wish *wish = problem_wish_for(problem, product);

	if (wish)
		return wish;
	if (product->leader)
		problem_wish(problem, product_leader(product));
	wish = NEW(struct wish);
	wish->product = product;
	list_add(&problem->wishes, wish);
	return wish;
}

void problem_limit(struct problem *problem, const char *name, const char *spec, const char *label)
{
	list_add(&problem->limits, MAKE(struct limit, name, spec, label));
}

static const char *problem_spec(const struct problem *problem, const char *name)
{
	const char *spec = "";

	for_each (struct limit, limit, problem->limits)
		if (str_eq(limit->name, name))
			spec = spec_and(spec, limit->spec);
	return spec;
}

const char *problem_product_spec(const struct problem *problem, const struct product *product)
{
	const char *spec = "";

	for_each (struct limit, limit, problem->limits)
		if (str_matches(limit->name, product->names))
			spec = spec_and(spec, limit->spec);
	return spec;
}

/* No document says what a variant pins, so it cannot be matched with another framework's pins. */
static bool offers_variant(const struct problem *problem, const struct wish *wish,
                           const struct build *build)
{
	const struct wish *leader = problem_wish_for(problem, product_leader(wish->product));
	const struct wish *head = leader ? leader : wish;
	const struct build *present = head->is_named ? NULL : head->present;

	if (leader && (leader->tag || (present && str_eq(present->tag, build->tag))))
		return true;
	for_each (struct wish, other, problem->wishes)
		if (!other->product->index)
			return false;
	if (problem->pypi_only)
		return false;
	/* An environment moves to another index only to keep its version. */
	return !present || leader || str_starts(present->tag, "cu") ||
	       str_eq(present->version, build->version);
}

static bool is_wished(const struct problem *problem, const struct wish *wish,
                      const struct build *build)
{
	if (version_differs(wish->cuda, build->cuda, 1) ||
	    (problem->cuda && !version_matches(build->cuda, problem->cuda)))
		return false;
	if (wish->tag)
		return str_eq(wish->tag, str_or(build->tag, cuda_tag(build->cuda)));
	return !build->tag || offers_variant(problem, wish, build);
}

struct build_list wish_builds(const struct problem *problem, const struct wish *wish)
{
	const char *spec = problem_product_spec(problem, wish->product);
	struct build_list list = { 0 };

	for_each (const struct build, build, builds_of(wish->product, problem->target->processor))
		if (spec_allows(spec, build->version) && is_wished(problem, wish, build))
			list_add(&list, wish->uses_system ? build_without_wheels(build) : build);
	return list;
}

static const struct mismatch *mismatch_with_limits(const struct problem *problem,
                                                   const struct build *build)
{
	for_each (struct requirement, want, build_wants(build))
		for_each (struct limit, limit, problem->limits)
			if (str_eq(limit->name, want->name) && !specs_meet(limit->spec, want->spec))
				return MAKE(struct mismatch, MISMATCH_REQUIREMENT,
				            .wanted = requirement_text(want),
				            .limit = limit->label);
	return NULL;
}

static const struct mismatch *mismatch_of_wanted_cudnn(const struct problem *problem,
                                                       const struct requirement *cudnn)
{
	const struct target *target = problem->target;
	const char *allowed = spec_and(cudnn->spec, problem_spec(problem, cudnn->name));

	if (!target_oldest_sm(target) ||
	    cudnn_wheel_for(cudnn->name, allowed, target->processor, target))
		return NULL;

	const struct release *newest =
		cudnn_wheel_for(cudnn->name, allowed, target->processor, NULL);

	return newest ? cudnn_release_mismatch(version_parse(newest->version), newest->cuda, target)
	              : NULL;
}

const struct mismatch *problem_mismatch(const struct problem *problem, const struct build *build)
{
	const struct mismatch *mismatch =
		build_mismatch_to_install(build, problem->target, problem->python);

	if (mismatch || (mismatch = mismatch_with_limits(problem, build)))
		return mismatch;
	if (build->defect)
		return MAKE(struct mismatch, MISMATCH_DEFECT, .wanted = build->defect);
	mismatch = build_mismatch_to_run(build, problem->target);
	if (mismatch_is_certain(mismatch) || !build_cudnn(build))
		return mismatch;

	const struct mismatch *of_cudnn = mismatch_of_wanted_cudnn(problem, build_cudnn(build));

	return of_cudnn ? of_cudnn : mismatch;
}

struct candidate {
	const struct build *build;
	long rank[5]; /* the lower the better, from left to right */
};

LIST_OF(candidate_list, struct candidate);

static int best_first(const void *a, const void *b)
{
	const long *first = (*(const struct candidate *const *)a)->rank;
	const long *second = (*(const struct candidate *const *)b)->rank;

	for (size_t i = 0; i < ARRAY_SIZE(((struct candidate *)0)->rank); i++)
		if (first[i] != second[i])
			return first[i] < second[i] ? -1 : 1;
	return 0;
}

/* The same version, the same X.Y, the later ones from the nearest on, and then the earlier ones. */
static long distance(const struct build *present, const struct build *build)
{
	enum {
		MINORS = 1000,
		EARLIER = 1000 * MINORS
	};
	struct version from = version_parse(present->version);
	struct version to = version_parse(build->version);
	long minors = (long)(to.part[0] - from.part[0]) * MINORS + to.part[1] - from.part[1];

	if (str_eq(present->version, build->version))
		return -1;
	return minors < 0 ? EARLIER : minors;
}

static bool is_the_present(const struct wish *wish, const struct build *build)
{
	const struct build *present = wish->present;

	return present && str_eq(present->version, build->version) && present->cuda.count &&
	       !version_differs(present->cuda, build->cuda, 2);
}

static void add_candidate(struct candidate_list *list, const struct wish *wish,
                          const struct build *build, bool is_native)
{
	const struct build *from = wish->is_named ? NULL : wish->present;

	list_add(list,
	         MAKE(struct candidate, build,
	              { build != wish->present, !is_native, from ? distance(from, build) : 0,
	                from && version_differs(from->cuda, build->cuda, 1), (long)list->count }));
}

/* What is installed has been judged by its files, which know better than the table. */
static bool may_stay(const struct problem *problem, const struct wish *wish)
{
	const struct build *present = wish->present;

	return present && present->installed && !wish->is_named && !wish->must_change &&
	       (!wish->is_doubted || !mismatch_is_certain(problem_mismatch(problem, present))) &&
	       spec_allows(problem_product_spec(problem, wish->product), present->version);
}

static struct candidate_list candidates_for(const struct problem *problem, const struct wish *wish)
{
	struct candidate_list list = { 0 };

	if (may_stay(problem, wish))
		add_candidate(&list, wish, wish->present, true);
	for_each (const struct build, build, wish_builds(problem, wish)) {
		if (wish->present && wish->present->installed && !wish->is_named &&
		    is_the_present(wish, build))
			continue;

		const struct mismatch *mismatch = problem_mismatch(problem, build);

		if (!mismatch || (!mismatch_is_certain(mismatch) && !wish->must_be_native))
			add_candidate(&list, wish, build, !mismatch);
	}
	list_sort(&list, best_first);
	return list;
}

/* One CUDA serves both with one set of libraries, so its builds go first among those as good. */
static struct candidate_list compatible_with(struct candidate_list all, const struct build *chosen,
                                             bool prefers_its_cuda)
{
	struct candidate_list kept = { 0 };
	struct candidate_list others = { 0 };

	for_each (struct candidate, candidate, all) {
		const struct build *build = candidate->build;

		if (builds_clash(chosen, build))
			continue;

		bool waits = prefers_its_cuda && candidate->rank[0] &&
		             (candidate->rank[1] || version_differs(build->cuda, chosen->cuda, 1));
		struct candidate_list *list = waits ? &others : &kept;

		list_add(list, candidate);
	}
	for_each (struct candidate, candidate, others)
		list_add(&kept, candidate);
	return kept;
}

/* Takes a build for wish `at`, narrows the later wishes' lists to what suits it, and goes on. */
static bool choose(const struct problem *problem, const struct candidate_list *lists, size_t at,
                   const struct build **chosen)
{
	size_t count = problem->wishes.count;

	if (at == count)
		return true;

	struct candidate_list *narrowed = pool_alloc(count * sizeof(*narrowed));

	for_each (struct candidate, candidate, lists[at]) {
		bool is_open = true;

		chosen[at] = candidate->build;
		for (size_t i = at + 1; is_open && i < count; i++) {
			narrowed[i] = compatible_with(lists[i], chosen[at], !at);
			is_open = narrowed[i].count;
		}
		if (is_open && choose(problem, narrowed, at + 1, chosen))
			return true;
	}
	return false;
}

struct build_list plan_solve(const struct problem *problem)
{
	size_t count = problem->wishes.count;
	struct candidate_list *lists = pool_alloc((count + 1) * sizeof(*lists));
	const struct build **chosen = pool_alloc((count + 1) * sizeof(void *));
	struct build_list builds = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!(lists[i] = candidates_for(problem, problem->wishes.items[i])).count)
			return builds;
	if (choose(problem, lists, 0, chosen))
		for (size_t i = 0; i < count; i++)
			list_add(&builds, chosen[i]);
	return builds;
}

struct requirement_list plan_wants(struct build_list builds)
{
	struct requirement_list all = { 0 };

	for_each (const struct build, build, builds)
		for_each (struct requirement, want, build_wants(build))
			list_add(&all, want);
	return all;
}

const struct requirement *plan_cudnn_cap(const struct problem *problem, struct build_list builds)
{
	const struct target *target = problem->target;
	struct requirement_list caps = { 0 };

	for_each (const struct build, build, builds) {
		const char *name = build_cudnn(build) ? build_cudnn(build)->name : NULL;

		if (!name)
			continue;

		const char *spec = spec_and(requirements_spec(plan_wants(builds), name),
		                            problem_spec(problem, name));
		const struct release *fitting =
			cudnn_wheel_for(name, spec, target->processor, target);

		if (fitting && fitting != cudnn_wheel_for(name, spec, target->processor, NULL)) {
			struct version last = version_parse(fitting->version);

			requirement_add(&caps, name,
			                str_fmt("<%d.%d", last.part[0], last.part[1] + 1));
			return caps.items[0];
		}
	}
	return NULL;
}

static bool is_pinned_by_one(struct build_list builds, const char *name)
{
	for_each (const struct build, build, builds)
		if (str_starts(requirements_spec(build->needs, name), "=="))
			return true;
	return false;
}

struct strlist plan_requirements(const struct problem *problem, struct build_list builds)
{
	const struct requirement *cap = plan_cudnn_cap(problem, builds);
	struct requirement_list pins = { 0 };
	struct strlist words = { 0 };

	for_each (const struct build, build, builds) {
		list_add(&words, build_requirement(build));
		for_each (struct requirement, lack, build->lacks)
			if (!product_named(lack->name) && !is_pinned_by_one(builds, lack->name))
				list_add(&pins, lack);
	}
	if (cap)
		requirement_add(&pins, cap->name, cap->spec);
	for_each (struct requirement, pin, pins)
		strlist_add_new(&words, requirement_text(&(struct requirement){
						.name = pin->name,
						.spec = requirements_spec(pins, pin->name) }));
	return words;
}

const char *plan_index(struct build_list builds)
{
	for_each (const struct build, build, builds)
		if (!build->installed && build_index(build))
			return build_index(build);
	return NULL;
}
