#include "diagnose/reach.h"

#include "base/pool.h"

/* The outcomes along a row of GPUs or of drivers. */
struct range {
	struct strlist working, gaps;
	struct strlist failing; /* since the last that works */
	const struct finding *below, *above;
};

static void range_add(struct range *range, const char *label, const struct finding *fault)
{
	if (!fault) {
		list_add(&range->working, label);
		strlist_add_all(&range->gaps, range->failing);
		range->failing = (struct strlist){ 0 };
		range->above = NULL;
	} else if (range->working.count) {
		list_add(&range->failing, label);
		range->above = range->above ? range->above : fault;
	} else {
		range->below = fault;
	}
}

/* "sm_50 to sm_90, except sm_61" */
static const char *range_text(const struct range *range, bool has_end)
{
	const char *last = range->working.items[range->working.count - 1];

	return str_fmt("%s%s%s%s", range->working.items[0],
	               !has_end                   ? " or later"
	               : range->working.count > 1 ? str_fmt(" to %s", last)
	                                          : "",
	               range->gaps.count ? ", except " : "", strlist_enumerate(range->gaps));
}

/* `driver` may be NULL. */
static struct finding_list findings_on(const struct reach_request *request, struct gpu_list gpus,
                                       const char *driver)
{
	struct target *target = COPY(request->target);

	if (driver)
		target_set_driver(target, driver, NULL);
	target_forget_gpus(target);
	target->gpus = gpus;
	return request->judge(target, request->context);
}

static struct gpu_list alone(const char *name, int sm)
{
	struct gpu_list gpus = { 0 };

	list_add(&gpus, MAKE(struct gpu, name, .sm = sm));
	return gpus;
}

static const char *culprit(const struct finding *fault)
{
	return fault->subject                                    ? fault->subject->label
	       : str_matches(fault->id, "image-*|wrong-libcuda") ? "the image"
	                                                         : "the driver";
}

/* The branches that support all of them, from the oldest. */
static struct strlist branches_for(struct gpu_list gpus)
{
	struct strlist branches = { 0 };

	for_each (const struct cuda_release, release, cuda_tables()->toolkits) {
		int branch = release_branch(release);
		bool serves = true;

		for_each (struct gpu, gpu, gpus)
			serves &= branch >= arch_first_driver(gpu->sm) &&
			          !(arch_facts(gpu->sm) && arch_facts(gpu->sm)->last_driver &&
			            branch > arch_facts(gpu->sm)->last_driver);
		if (serves)
			strlist_add_new(&branches, str_fmt("%d", branch));
	}
	return branches;
}

/* "needs driver 525 or later; PyTorch 2.4.1 sets that limit", or NULL if any driver will do. */
static const char *drivers_for(const struct reach_request *request, struct gpu_list gpus)
{
	struct range range = { 0 };

	for_each (const char, branch, branches_for(gpus))
		if (request->is_image || !range.working.count)
			range_add(&range, branch,
			          findings_first_error(findings_on(request, gpus, branch)));
	if (!range.working.count)
		return range.below && request->is_image
		               ? str_fmt("works with no driver: %s", range.below->message)
		               : NULL;
	if (!range.below && !range.above && !range.gaps.count)
		return NULL;
	return str_fmt("needs driver %s%s", range_text(&range, range.above),
	               range.below ? str_fmt("; %s sets %s limit", culprit(range.below),
	                                     range.above ? "the lower" : "that")
	                           : "");
}

static struct strlist driver_sentences(const struct reach_request *request, int sm)
{
	const char *usual =
		drivers_for(request, alone(request->is_image ? "data-centre GPU" : NULL, sm));
	const char *geforce =
		request->is_image ? drivers_for(request, alone("GeForce", sm)) : usual;

	if (str_eq(str_or(usual, ""), str_or(geforce, "")))
		return STRLIST(usual ? str_fmt("it %s", usual) : NULL);
	return STRLIST(usual ? str_fmt("on a data-centre GPU it %s", usual) : NULL,
	               geforce ? str_fmt("on a GeForce it %s", geforce) : NULL);
}

/* What rules out the GPUs below and above the range. */
static const char *limits_text(const struct range *range)
{
	const char *below = range->below ? culprit(range->below) : NULL;
	const char *above = range->above ? culprit(range->above) : NULL;

	if (below && str_eq(below, above))
		return str_fmt("; %s rules out older and newer GPUs", below);
	return str_fmt("%s%s", below ? str_fmt("; %s rules out older GPUs", below) : "",
	               above ? str_fmt("; %s rules out newer GPUs", above) : "");
}

/* The Tegras are left out. The drivers are tried on the oldest GPU that the newest of them
 * supports. */
static struct strlist range_sentences(const struct reach_request *request)
{
	struct range range = { 0 };
	int sample = 0;

	for_each (const struct known_arch, arch, cuda_tables()->arches) {
		if (arch->tegra || arch->renamed || !cuda_newest_matching(arch->cuda).count)
			continue;

		const struct finding *fault =
			findings_first_error(findings_on(request, alone(NULL, arch->sm), NULL));

		range_add(&range, str_fmt("sm_%d", arch->sm), fault);
		if (!fault && (!sample || arch_facts(sample)->last_driver))
			sample = arch->sm;
	}
	if (!range.working.count)
		return STRLIST(range.below ? str_fmt("it runs on no GPU: %s", range.below->message)
		                           : NULL);

	struct strlist sentences =
		STRLIST(str_fmt("%s runs on %s%s",
	                        findings_unexamined(request->findings) ? "what was checked" : "it",
	                        range_text(&range, true), limits_text(&range)));

	if (!request->target->driver)
		strlist_add_all(&sentences, driver_sentences(request, sample));
	return sentences;
}

/* None if it works on all of them, since the verdict says that. */
static struct strlist rows_for(const struct reach_request *request, struct gpu_list gpus)
{
	struct strlist rows = { 0 };
	bool works_on_all = true;

	for_each (struct gpu, gpu, gpus) {
		struct finding_list findings =
			findings_on(request, alone(gpu->name, gpu->sm), NULL);
		const struct finding *fault = findings_first_error(findings);
		bool is_unsure = findings_unexamined(findings) || !request->has_verdict;

		works_on_all &= !fault && !is_unsure;
		strlist_add_new(&rows, str_fmt("on %s: %s", gpu_label(gpu),
		                               fault ? str_fmt("will not work; %s", fault->message)
		                               : is_unsure ? "could not tell"
		                                           : "will work"));
	}
	return works_on_all ? (struct strlist){ 0 } : rows;
}

struct strlist reach_of(const struct reach_request *request)
{
	const struct target *target = request->target;
	struct gpu_list gpus = target_gpus_from(target, 1);
	bool may_work = request->has_verdict && !findings_reach(request->findings, SEVERITY_ERROR);
	struct strlist sentences = { 0 };

	if (!target->gpus.count)
		return may_work ? range_sentences(request) : sentences;
	if (gpu_labels(gpus).count > 1)
		sentences = rows_for(request, gpus);

	const char *drivers = request->is_image && may_work && !target->driver
	                              ? drivers_for(request, gpus)
	                              : NULL;

	strlist_add(&sentences, drivers ? str_fmt("it %s", drivers) : NULL);
	return sentences;
}
