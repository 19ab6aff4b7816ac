#include "plan/reasons.h"

#include "base/text.h"
#include "catalog/cudnn.h"
#include "packages/pep440.h"

/* Why a build was passed over, in words. Both are NULL if nothing speaks against it. */
struct objection {
	const char *cure;   /* what the chosen one has instead */
	const char *detail; /* NULL where the cure says it all */
};

/* What keeps every usable release of that wish from the build; NULL if some release goes with it.
 */
static const char *clash_with_all(const struct problem *problem, const struct wish *wish,
                                  const struct build *build)
{
	const char *clash = NULL;

	for_each (const struct build, other, wish_builds(problem, wish)) {
		if (mismatch_is_certain(problem_mismatch(problem, other)))
			continue;
		if (!builds_clash(build, other))
			return NULL;
		clash = str_or(clash, builds_clash(build, other));
	}
	return clash;
}

/* A companion is chosen to follow its leader, so it is to blame only if no release of it would do.
 */
static struct objection clash_of(const struct problem *problem, const struct build *build,
                                 struct build_list chosen)
{
	for (size_t i = 0; i < chosen.count; i++) {
		const struct build *other = chosen.items[i];
		const char *clash =
			other->product == build->product ? NULL
			: other->product->leader
				? clash_with_all(problem, problem->wishes.items[i], build)
				: builds_clash(build, other);

		if (clash)
			return (struct objection){
				str_fmt("that goes with %s", other->product->name), clash
			};
	}
	return (struct objection){ 0 };
}

static struct objection objection_to(const struct problem *problem, const struct build *build,
                                     struct build_list chosen)
{
	const struct mismatch *mismatch = problem_mismatch(problem, build);

	if (!mismatch_is_certain(mismatch) && clash_of(problem, build, chosen).cure)
		return clash_of(problem, build, chosen);
	if (!mismatch)
		return (struct objection){ 0 };

	bool needs_detail = mismatch->wanted || str_eq(mismatch_id(mismatch), "driver-too-old");

	return (struct objection){
		mismatch_cure(mismatch),
		needs_detail ? str_fmt("%s %s", build->version, mismatch_text(mismatch)) : NULL
	};
}

/* Of the builds of one version, the one that is most like the chosen one came closest. */
static struct build_list newer_releases(const struct problem *problem, const struct wish *wish,
                                        const struct build *chosen)
{
	struct build_list newer = { 0 };

	for_each (const struct build, build, wish_builds(problem, wish)) {
		if (pep440_compare(build->version, chosen->version) <= 0)
			break;
		if (!newer.count || !str_eq(newer.items[newer.count - 1]->version, build->version))
			list_add(&newer, build);
		else if (!version_differs(build->cuda, chosen->cuda, 1))
			newer.items[newer.count - 1] = build;
	}
	return newer;
}

static const char *step_back(const struct build *last, struct objection objection, bool on_pypi)
{
	return str_fmt("%s is the last %s%s %s%s%s.", last->version, last->product->name,
	               on_pypi ? " on PyPI" : "", objection.cure, objection.detail ? ": " : "",
	               str_or(objection.detail, ""));
}

static bool has_variant(struct build_list builds)
{
	for_each (const struct build, build, builds)
		if (build->tag)
			return true;
	return false;
}

/* Releases that are passed over for the same cause share one sentence. */
static void add_steps_back(struct strlist *sentences, const struct problem *problem,
                           const struct wish *wish, const struct build *chosen,
                           struct build_list all)
{
	struct build_list newer = newer_releases(problem, wish, chosen);
	bool on_pypi = wish->product->index && !has_variant(wish_builds(problem, wish));
	struct strlist found = { 0 };
	struct strlist cures = { 0 };

	for (size_t i = newer.count; i-- > 0;) {
		struct objection objection = objection_to(problem, newer.items[i], all);

		if (!objection.cure || strlist_has(cures, objection.cure))
			continue;
		list_add(&cures, objection.cure);
		list_add(&found, step_back(i + 1 < newer.count ? newer.items[i + 1] : chosen,
		                           objection, on_pypi));
	}
	for (size_t i = found.count; i-- > 0;)
		list_add(sentences, found.items[i]);
}

/* For a release that exists for a newer CUDA too. */
static const char *older_cuda(const struct problem *problem, const struct wish *wish,
                              const struct build *chosen, struct build_list all)
{
	for_each (const struct build, build, wish_builds(problem, wish)) {
		if (build->tag || !str_eq(build->version, chosen->version) ||
		    version_compare(build->cuda, chosen->cuda) <= 0)
			continue;

		struct objection objection = objection_to(problem, build, all);

		if (objection.cure)
			return str_fmt("Of %s %s, the build for CUDA %s is the newest %s.",
			               chosen->product->name, chosen->version,
			               version_text(chosen->cuda), objection.cure);
	}
	return NULL;
}

static const char *about_cap(const struct problem *problem, struct build_list builds)
{
	const struct requirement *cap = plan_cudnn_cap(problem, builds);

	if (!cap)
		return NULL;
	return str_fmt("%s is added, because cuDNN %s and later do not run on sm_%d.",
	               requirement_text(cap), cap->spec + 1, target_oldest_sm(problem->target));
}

static void add_doubts(struct strlist *sentences, const struct problem *problem,
                       const struct build *build)
{
	const struct mismatch *mismatch = build_mismatch_to_run(build, problem->target);

	if (mismatch)
		list_add(sentences,
		         str_fmt("%s %s.", build_label(build), build_mismatch_text(mismatch)));
	for_each (struct requirement, lack, build->lacks)
		if (!product_named(lack->name) && !wheel_component(lack->name))
			list_add(sentences, str_fmt("%s needs %s, although it does not say so.",
			                            build_label(build), requirement_text(lack)));
}

const char *plan_source_remark(const struct problem *problem, struct build_list builds)
{
	struct problem narrower = *problem;

	if (!plan_index(builds))
		return NULL;
	narrower.pypi_only = true;

	struct build_list on_pypi = plan_solve(&narrower);
	const char *source = "These builds are not on PyPI but on another index. cudacfg knows "
			     "them from their makers' documents, and has not examined the wheels";

	if (!on_pypi.count || plan_index(on_pypi))
		return str_fmt("%s.", source);
	return str_fmt("%s. With --pypi-only: %s.", source,
	               shell_join(plan_requirements(&narrower, on_pypi)));
}

struct strlist plan_reasons(const struct problem *problem, struct build_list builds)
{
	struct strlist sentences = { 0 };

	for (size_t i = 0; i < builds.count; i++) {
		const struct wish *wish = problem->wishes.items[i];
		const struct build *build = builds.items[i];

		if (build->installed) {
			list_add(&sentences,
			         str_fmt("%s is installed, and stays.", build_label(build)));
			continue;
		}
		if (wish->present && !wish->is_named) {
			list_add(&sentences,
			         str_fmt("%s is installed, and has to become %s.",
			                 build_label(wish->present), build_requirement(build)));
		} else if (!wish->product->leader) {
			add_steps_back(&sentences, problem, wish, build, builds);
			strlist_add(&sentences, older_cuda(problem, wish, build, builds));
		}
		add_doubts(&sentences, problem, build);
	}
	strlist_add(&sentences, about_cap(problem, builds));
	strlist_add(&sentences, plan_source_remark(problem, builds));
	return sentences;
}
