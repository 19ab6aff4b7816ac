#include "diagnose/python/import_order.h"

#include "diagnose/process/examination.h"

static struct finding_list examine_after(const struct inventory *inventory,
                                         const struct consumer *consumer,
                                         const struct consumer *before)
{
	struct consumer trial = *consumer;

	trial.before = before;
	return examine_process(inventory, &trial, trial.replay(inventory, &trial));
}

static bool is_cured_by_paths(const struct finding *finding)
{
	for_each (struct step, step, finding->steps)
		if (step->kind != STEP_ADD_PATH)
			return false;
	return finding->steps.count;
}

/* Any other error is a fault that an earlier import would merely hide. */
static bool only_lacks_paths(struct finding_list findings)
{
	for_each (struct finding, finding, findings)
		if (finding->severity == SEVERITY_ERROR && !is_cured_by_paths(finding))
			return false;
	return findings_first_error(findings);
}

/* The first error becomes the one warning, with the evidence and the steps of all. */
static void soften(struct finding_list alone, const struct consumer *before)
{
	struct finding *warning = NULL;

	for_each (struct finding, finding, alone) {
		if (finding->severity != SEVERITY_ERROR)
			continue;
		warning = warning ? warning : finding;
		list_add(&warning->evidence, finding->message);
		if (finding != warning)
			steps_add_all(&warning->steps, finding->steps);
		finding->severity = SEVERITY_NOTE;
	}
	if (!warning)
		return;
	finding_set_subject(warning, warning->subject,
	                    str_fmt("finds its libraries only after `import %s`",
	                            before->framework->facts->module));
	warning->severity = SEVERITY_WARNING;
	warning->leaves_doubt = true;
}

static void report_clash(struct diagnosis *diagnosis, const struct consumer *consumer,
                         const struct consumer *before, const struct finding *error)
{
	const char *module = before->framework->facts->module;
	struct finding *finding = consumer_report(
		&diagnosis->findings, consumer, error->id, SEVERITY_WARNING,
		str_fmt("cannot share a process that has run `import %s` first", module));

	list_add(&finding->evidence, error->message);
	strlist_add_all(&finding->evidence, error->evidence);
	finding->names = error->names;
	finding->steps = STEPS(step_advise("keep %s and %s in separate processes, or try the other "
	                                   "order with --import",
	                                   consumer->name, before->name));
}

static bool may_come_first(const struct consumer *other, const struct consumer *consumer)
{
	return other != consumer && other->framework && other->process &&
	       !process_has_faults(other->process->imported, &(struct process){ 0 });
}

void check_import_order(struct diagnosis *diagnosis, struct consumer *consumer)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct finding_list alone = examine_process(inventory, consumer, consumer->process);
	bool works_alone = !findings_first_error(alone);

	findings_add_all(&diagnosis->findings, alone);
	if (consumer->before || diagnosis->imports.count)
		return;
	for_each (struct consumer, other, diagnosis->consumers) {
		if (!may_come_first(other, consumer) || (!works_alone && !only_lacks_paths(alone)))
			continue;

		const struct finding *error =
			findings_first_error(examine_after(inventory, consumer, other));

		if (error && works_alone)
			report_clash(diagnosis, consumer, other, error);
		else if (!error && !works_alone)
			soften(alone, other);
	}
}
