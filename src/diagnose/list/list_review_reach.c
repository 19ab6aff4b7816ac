/* The part of list_review.h that tells where a list works, by reviewing it for other targets. */
#include "diagnose/list/list_review.h"

#include "base/pool.h"
#include "diagnose/machine/target_faults.h"
#include "remedy/fold.h"

/* For one GPU and driver. `driver` may be NULL. */
static struct finding_list findings_on(const struct diagnosis *base, const struct outlook *outlook,
                                       struct gpu *gpu, const char *driver)
{
	struct inventory *inventory = COPY(base->inventory);
	struct target *target = COPY(inventory->target);
	struct diagnosis diagnosis = { .inventory = inventory, .silenced = base->silenced };

	inventory->target = target;
	if (driver)
		target_set_driver(target, driver, NULL);
	target->gpus = (struct gpu_list){ 0 };
	target->gpus_are_given = true;
	list_add(&target->gpus, gpu);
	review_list(&diagnosis, outlook);
	rule_target_driver(&diagnosis);
	return findings_fold(diagnosis.findings, base->silenced);
}

static const char *culprit(const struct finding *fault)
{
	return fault->subject ? fault->subject->label : "the driver";
}

/* A newer driver runs whatever an older one does, so the search can halve the range. */
static const char *oldest_driver(const struct diagnosis *base, const struct outlook *outlook,
                                 struct gpu *gpu)
{
	struct strlist branches = { 0 };
	const struct finding *limit = NULL;

	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (release_branch(release) >= arch_first_driver(gpu->sm) &&
		    (!arch_facts(gpu->sm)->last_driver ||
		     release_branch(release) <= arch_facts(gpu->sm)->last_driver))
			strlist_add_new(&branches, str_fmt("%d", release_branch(release)));

	size_t low = 0;

	for (size_t high = branches.count; low < high;) {
		size_t middle = (low + high) / 2;
		const struct finding *fault = findings_first_error(
			findings_on(base, outlook, gpu, branches.items[middle]));

		limit = fault ? fault : limit;
		low = fault ? middle + 1 : low;
		high = fault ? high : middle;
	}
	if (!limit || low == branches.count)
		return NULL;
	return str_fmt("It needs driver %s or later; %s sets that limit.", branches.items[low],
	               culprit(limit));
}

/* One for each architecture but the Tegras', from the oldest. */
static struct gpu_list usual_gpus(void)
{
	struct gpu_list gpus = { 0 };

	for_each (const struct known_arch, arch, cuda_tables()->arches)
		if (!arch->tegra && !arch->renamed && cuda_newest_matching(arch->cuda).count)
			list_add(&gpus, MAKE(struct gpu, .sm = arch->sm));
	return gpus;
}

static struct strlist range_sentences(const struct diagnosis *base, const struct outlook *outlook)
{
	const struct finding *below = NULL;
	const struct finding *above = NULL;
	struct gpu_list working = { 0 };
	struct strlist failing = { 0 };
	struct strlist gaps = { 0 };

	for_each (struct gpu, gpu, usual_gpus()) {
		const struct finding *fault =
			findings_first_error(findings_on(base, outlook, gpu, NULL));

		if (!fault) {
			list_add(&working, gpu);
			strlist_add_all(&gaps, failing);
			failing = (struct strlist){ 0 };
			above = NULL;
		} else if (working.count) {
			list_add(&failing, str_fmt("sm_%d", gpu->sm));
			above = above ? above : fault;
		} else {
			below = fault;
		}
	}
	if (!working.count)
		return STRLIST(below ? str_fmt("It runs on no GPU: %s.", below->message) : NULL);

	bool has_one_culprit = below && above && str_eq(culprit(below), culprit(above));

	return STRLIST(
		str_fmt("%s sm_%d to sm_%d%s%s.",
	                findings_unexamined(base->findings) ? "What was examined runs on"
	                                                    : "It runs on",
	                working.items[0]->sm, working.items[working.count - 1]->sm,
	                gaps.count ? ", except " : "", strlist_enumerate(gaps)),
		below ? str_fmt("%s rules out older%s GPUs.", culprit(below),
	                        has_one_culprit ? " and newer" : "")
		      : NULL,
		above && !has_one_culprit ? str_fmt("%s rules out newer GPUs.", culprit(above))
					  : NULL,
		base->inventory->target->driver ? NULL
						: oldest_driver(base, outlook, working.items[0]));
}

struct strlist list_reach(const struct diagnosis *diagnosis, const struct outlook *outlook)
{
	struct gpu_list gpus = target_gpus_from(diagnosis->inventory->target, 1);
	struct strlist rows = { 0 };
	bool has_verdict = false;

	for_each (struct consumer, consumer, diagnosis->consumers)
		has_verdict |= consumer->build || consumer->has_gpu_code ||
		               consumer->verdict == VERDICT_WORKS;
	if (!diagnosis->inventory->target->gpus.count)
		return has_verdict && !findings_reach(diagnosis->findings, SEVERITY_ERROR)
		               ? range_sentences(diagnosis, outlook)
		               : rows;
	for_each (struct gpu, gpu, gpu_labels(gpus).count > 1 ? gpus : (struct gpu_list){ 0 }) {
		struct finding_list findings = findings_on(diagnosis, outlook, gpu, NULL);
		const struct finding *fault = findings_first_error(findings);

		strlist_add_new(&rows, str_fmt("On %s: %s.", gpu_label(gpu),
		                               fault ? str_fmt("will not work; %s", fault->message)
		                               : findings_unexamined(findings) || !has_verdict
		                                       ? "could not tell"
		                                       : "will work"));
	}
	return rows;
}
