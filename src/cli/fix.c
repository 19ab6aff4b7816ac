/* cudacfg fix: one plan for all findings, and with --apply the part of it that may be run. */
#include "cli/report.h"

#include "cli/project_change.h"
#include "cli/subject.h"
#include "remedy/script.h"

struct plan {
	const struct diagnosis *diagnosis;
	struct project_change change;
	struct step_list steps; /* without those that the change takes care of */
	struct strlist remarks;
};

static bool is_edited(const struct plan *plan, const struct step *step)
{
	return plan->change.edits.count && steps_include(plan->change.repair->steps, step);
}

/* A command with a remark only helps to find out more. */
static bool cures(const struct plan *plan, const struct finding *finding)
{
	for_each (struct step, step, finding->steps)
		if (step->kind != STEP_MANUAL || (step->command && !step->remark) ||
		    is_edited(plan, step))
			return true;
	return false;
}

static struct finding_list unresolved_in(const struct plan *plan)
{
	struct finding_list unresolved = { 0 };

	for_each (struct finding, finding, plan->diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE && !cures(plan, finding))
			list_add(&unresolved, finding);
	return unresolved;
}

/* A warning that nothing cures is no reason to do anything. */
static struct plan *plan_for(const struct judgement *judgement)
{
	struct plan *plan = MAKE(struct plan, judgement->diagnosis,
	                         .change = project_change_for(judgement->repair));

	for_each (struct finding, finding, judgement->diagnosis->findings)
		for_each (struct step, step, finding->steps)
			if (!is_edited(plan, step) &&
			    (finding->severity == SEVERITY_ERROR ||
			     (finding->severity == SEVERITY_WARNING && cures(plan, finding))))
				list_add(&plan->steps, step);
	plan->steps = steps_merge(plan->steps);
	if (judgement->repair)
		strlist_add_all(&plan->remarks, judgement->repair->remarks);
	strlist_add_all(&plan->remarks, plan->change.remarks);
	return plan;
}

/* A failed command stops the rest, so that nothing is built on half a change. */
static const char *script_text(const struct plan *plan)
{
	struct script script = script_of(plan->steps);
	struct strbuf text = { 0 };

	strbuf_add(&text, project_change_script(&plan->change, script.commands.count));
	if (script.commands.count)
		strbuf_addf(&text, "%s\n", strlist_join(script.commands, " &&\n"));
	for_each (const char, remark, script.remarks)
		strbuf_addf(&text, "# %s\n", remark);
	return strbuf_text(&text);
}

/* Where the installer has refused a list, only its own words say what to change. */
static void print_fault(FILE *stream, const struct plan *plan, const struct finding *finding)
{
	say_comment(stream, 0,
	            str_fmt("%s%s: %s", severity_name(finding->severity),
	                    cures(plan, finding) ? "" : ", which no command can fix",
	                    finding->message));
	for_each (const char, line, finding->evidence)
		if (!finding->subject && plan->change.repair && !cures(plan, finding))
			say_comment(stream, 0, line);
}

static void print_plan(FILE *stream, const struct plan *plan)
{
	for_each (struct finding, finding, plan->diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE)
			print_fault(stream, plan, finding);
	for_each (struct finding, finding, plan->diagnosis->findings)
		if (finding->is_unexamined && finding->severity == SEVERITY_NOTE)
			say_comment(stream, 0, str_fmt("not examined: %s", finding->message));
	if (!plan->steps.count && !plan->change.edits.count) {
		say_comment(stream, 0,
		            str_trim(str_fmt("%s %s",
		                             unresolved_in(plan).count ? "There is nothing to run."
		                                                       : "Nothing to fix.",
		                             verdict_line(plan->diagnosis))));
		return;
	}
	fprintf(stream, "\n%s", project_change_script(&plan->change, false));
	print_script(stream, 0, plan->steps);
	for_each (const char, sentence, plan->remarks)
		say_comment(stream, 0, sentence);
}

static struct plan *survey(const struct options *options, struct context *context,
                           struct error *error)
{
	struct judgement judgement;

	if (!subject_judge(context, options, SEVERITY_WARNING, &judgement, error))
		return NULL;
	json_decref(judgement.report);
	return plan_for(&judgement);
}

static int finish(const struct options *options, const struct plan *plan,
                  const struct applied *applied)
{
	if (options->json.count)
		print_json(json_pack(
			"{so so so so so so so so}", "steps", json_steps(plan->steps), "edits",
			project_change_json(&plan->change), "script", json_text(script_text(plan)),
			"repair", json_repair(plan->change.repair), "unresolved",
			json_findings(unresolved_in(plan)), "consumers",
			json_consumers(plan->diagnosis->consumers), "applied",
			json_steps(applied->steps), "restore", json_text(applied->restore)));
	else if (!applied->has_failed || !plan->change.edits.count)
		print_plan(stdout, plan);
	return applied->has_failed ? STATUS_FAILED
	                           : status_for(plan->diagnosis->findings, SEVERITY_ERROR);
}

static int apply_to_environment(const struct options *options, const struct plan *plan)
{
	struct step_list steps = steps_to_apply(plan->diagnosis, plan->steps);
	struct applied applied = { 0 };
	struct context context;
	struct error error;

	if (!steps.count)
		return finish(options, plan, &applied);
	print_plan(stderr, plan);
	if (!apply_steps(plan->diagnosis, steps, options->yes.count, &applied, &error))
		return report_error(&error);
	if (!applied.was_started)
		return status_for(plan->diagnosis->findings, SEVERITY_ERROR);
	say(stderr, "\n%sChecking again.\n", applied.has_failed ? "" : "The plan has run. ");
	plan = survey(options, &context, &error);
	return plan ? finish(options, plan, &applied) : report_error(&error);
}

/* A project's own tool may choose otherwise than the resolver did, so its lock is checked too. */
static int apply_to_project(const struct options *options, struct plan *plan)
{
	struct applied applied = { 0 };
	struct context context;
	struct error error;

	print_plan(stderr, plan);
	if (!project_change_apply(&plan->change, options, &applied, &error))
		return report_error(&error);
	if (!applied.was_started)
		return status_for(plan->diagnosis->findings, SEVERITY_ERROR);
	if (applied.has_failed)
		return finish(options, plan, &applied);
	say(stderr, "\nThe files are changed. Checking again.\n");

	const struct plan *after = survey(options, &context, &error);
	const struct finding *fault =
		after ? findings_first_error(after->diagnosis->findings) : NULL;

	if (!after || (fault && plan->change.repair->is_complete)) {
		project_change_take_back(&plan->change,
		                         after ? str_fmt("after the change, %s", fault->message)
		                               : error.message);
		return finish(options, plan, &(struct applied){ .has_failed = true });
	}
	say(stderr, "\nTo undo the change:\n");
	say_command(stderr, 2, applied.restore);
	return finish(options, after, &applied);
}

int fix_command(const struct options *options)
{
	struct context context;
	struct error error;

	if (options->apply.count && options->root.count) {
		remark("--apply cannot change an image that --root names");
		return STATUS_ERROR;
	}
	if (options->yes.count && !options->apply.count) {
		remark("--yes goes with --apply");
		return STATUS_ERROR;
	}

	struct plan *plan = survey(options, &context, &error);

	if (!plan)
		return report_error(&error);
	if (!options->apply.count)
		return finish(options, plan, &(struct applied){ 0 });
	return plan->change.edits.count ? apply_to_project(options, plan)
	                                : apply_to_environment(options, plan);
}
