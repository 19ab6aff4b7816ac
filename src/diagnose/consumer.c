#include "diagnose/consumer.h"

#include "base/pool.h"

const struct package *consumer_package(const struct consumer *consumer)
{
	if (consumer->framework)
		return consumer->framework->package;
	return consumer->extension ? consumer->extension->package : NULL;
}

struct consumer *consumer_add(struct consumer_list *consumers, struct consumer members)
{
	struct consumer *consumer = COPY(&members);

	if (!consumer->label)
		consumer->label = strlist_join(STRLIST(consumer->name, consumer->version), " ");
	if (!consumer->subject)
		consumer->subject =
			MAKE(struct finding_subject, consumer->label, consumer_package(consumer));
	list_add(consumers, consumer);
	return consumer;
}

struct finding *consumer_report(struct finding_list *findings, const struct consumer *consumer,
                                const char *id, enum severity severity, const char *predicate)
{
	struct finding *finding =
		finding_about(findings, consumer->subject, id, severity, predicate);

	finding->leader = consumer->leader ? consumer->leader->subject : NULL;
	return finding;
}

struct finding_list consumer_findings(const struct consumer *consumer, struct finding_list findings)
{
	struct finding_list own = { 0 };

	for_each (struct finding, finding, findings)
		if (finding->subject == consumer->subject)
			list_add(&own, finding);
	return own;
}

static struct finding_list errors_for(const struct consumer *consumer, struct finding_list findings)
{
	struct finding_list errors = { 0 };

	for_each (struct finding, finding, findings)
		if (finding->severity == SEVERITY_ERROR &&
		    (!finding->subject || finding->subject == consumer->subject))
			list_add(&errors, finding);
	return errors;
}

/* The finding's message as it reads after its subject has been named. */
static const char *as_reason(const struct finding *finding)
{
	return finding->predicate ? str_fmt("it %s", finding->predicate) : finding->message;
}

static const struct finding *doubt_about(const struct consumer *consumer, struct finding_list shown,
                                         struct finding_list all)
{
	for_each (struct finding, finding, shown)
		if (finding->leaves_doubt && finding->subject == consumer->subject)
			return finding;
	for_each (struct finding, finding, all)
		if (!consumer->reason && finding->leaves_doubt &&
		    (!finding->subject ||
		     (finding->is_unexamined && finding->subject == consumer->subject)))
			return finding;
	return NULL;
}

/* The GPUs that the errors name, or all of them if an error concerns every GPU. */
static struct gpu_list gpus_failed(const struct target *target, struct finding_list errors)
{
	struct gpu_list failed = { 0 };

	for_each (struct gpu, gpu, target->gpus) {
		bool fails = false;

		for_each (struct finding, error, errors) {
			fails |= !error->gpus.count;
			for_each (struct gpu, named, error->gpus)
				fails |= named == gpu;
		}
		if (fails)
			list_add(&failed, gpu);
	}
	return failed;
}

/* The GPUs that a verdict names: for a pass the usable ones, for a failure those that fail. */
static struct gpu_list gpus_concerned(const struct consumer *consumer, const struct target *target,
                                      struct finding_list all)
{
	int lowest = 0;

	for_each (struct finding, finding, consumer_findings(consumer, all))
		lowest = finding->below_sm > lowest ? finding->below_sm : lowest;
	for_each (struct finding, error, errors_for(consumer, all))
		if (!error->below_sm)
			return gpus_failed(target, errors_for(consumer, all));
	if (consumer->verdict == VERDICT_WORKS)
		return target_from_sm(target, lowest)->gpus;
	return lowest ? target_gpus_before(target, lowest) : target->gpus;
}

static void set_verdict(struct consumer *consumer, struct finding_list shown,
                        struct finding_list all)
{
	struct finding_list errors = errors_for(consumer, shown);
	struct finding_list silenced = errors_for(consumer, all);

	consumer->cause = errors.count     ? errors.items[0]
	                  : silenced.count ? NULL
	                                   : doubt_about(consumer, shown, all);
	if (consumer->cause)
		consumer->reason = as_reason(consumer->cause);
	else if (silenced.count)
		consumer->reason =
			str_fmt("%s, which the settings silence", as_reason(silenced.items[0]));
	if (errors.count > 1)
		consumer->reason = str_fmt("%s (and %zu more %s)", consumer->reason,
		                           errors.count - 1, errors.count > 2 ? "errors" : "error");
	consumer->verdict = errors.count       ? VERDICT_FAILS
	                    : consumer->reason ? VERDICT_UNKNOWN
	                                       : VERDICT_WORKS;
}

static void follow_leader(struct consumer *consumer, bool has_own_errors)
{
	const struct consumer *leader = consumer->leader;

	if (has_own_errors ||
	    (consumer->verdict == VERDICT_UNKNOWN && leader->verdict != VERDICT_FAILS))
		return;
	consumer->follows_leader = true;
	consumer->verdict = leader->verdict;
	consumer->gpus = leader->gpus;
	if (leader->verdict != VERDICT_WORKS)
		consumer->reason = str_fmt("it needs %s, which %s not work", leader->label,
		                           leader->verdict == VERDICT_FAILS ? "will" : "may");
}

void consumer_judge(struct consumer *consumer, const struct target *target,
                    struct finding_list shown, struct finding_list all)
{
	set_verdict(consumer, shown, all);
	consumer->has_faults = findings_reach(consumer_findings(consumer, all), SEVERITY_WARNING);
	consumer->gpus = gpus_concerned(consumer, target, all);
	if (consumer->leader)
		follow_leader(consumer,
		              findings_reach(consumer_findings(consumer, shown), SEVERITY_ERROR));
}
