/* cudacfg fix: one plan for all findings, and with --apply the part of it that may be run. */
#include "cli/report.h"

#include "cli/import_guard.h"
#include "cli/project_change.h"
#include "cli/stages.h"
#include "cli/subject.h"
#include "cli/way_back.h"
#include "remedy/script.h"

struct fix_plan {
	const struct diagnosis *diagnosis;
	struct project_change change;
	struct step_list steps; /* without those that the change takes care of */
	struct strlist remarks;
	struct timespec examined_at;
	struct strlist old_failures; /* of the imports that still fail after a fix */
};

static bool is_edited(const struct fix_plan *plan, const struct step *step)
{
	return plan->change.edits.count && steps_include(plan->change.repair->steps, step);
}

/* A command with a remark only helps to find out more. */
static bool cures(const struct fix_plan *plan, const struct finding *finding)
{
	for_each (struct step, step, finding->steps)
		if (step->kind != STEP_MANUAL || (step->command && !step->remark) ||
		    is_edited(plan, step))
			return true;
	return false;
}

static struct finding_list unresolved_in(const struct fix_plan *plan)
{
	struct finding_list unresolved = { 0 };

	for_each (struct finding, finding, plan->diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE && !cures(plan, finding))
			list_add(&unresolved, finding);
	return unresolved;
}

/* A warning that nothing cures is no reason to do anything. */
static struct fix_plan *plan_for(const struct judgement *judgement)
{
	struct fix_plan *plan = MAKE(struct fix_plan, judgement->diagnosis,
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
static const char *script_text(const struct fix_plan *plan)
{
	struct script script = script_of(plan->steps);
	struct strbuf text = { 0 };

	strbuf_add(&text, project_change_script(&plan->change, script.commands.count));
	if (script.commands.count)
		strbuf_addf(&text, "%s\n",
		            strlist_join(script.commands, script.is_dockerfile ? "\n" : " &&\n"));
	for_each (const char, remark, script.remarks)
		strbuf_addf(&text, "# %s\n", remark);
	return strbuf_text(&text);
}

/* Where the installer has refused a list, only its own words say what to change. */
static void print_fault(FILE *stream, const struct fix_plan *plan, const struct finding *finding)
{
	say_comment(stream, 0,
	            str_fmt("%s%s: %s", severity_name(finding->severity),
	                    cures(plan, finding) ? "" : ", which no command can fix",
	                    finding->message));
	for_each (const char, line, finding->evidence)
		if (!finding->subject && plan->change.repair && !cures(plan, finding))
			say_comment(stream, 0, line);
}

static void print_without_plan(FILE *stream, const struct fix_plan *plan, bool follows_a_fix)
{
	const struct diagnosis *diagnosis = plan->diagnosis;
	bool is_clear = !unresolved_in(plan).count && !findings_unexamined(diagnosis->findings);

	if (follows_a_fix)
		say_comment(stream, 0,
		            is_clear ? "The fix is applied."
		                     : "The fix is applied, and there is nothing more to run.");
	else
		say_comment(stream, 0, is_clear ? "Nothing to fix." : "There is nothing to run.");
	for_each (struct statement, verdict, verdicts_of(diagnosis, diagnosis->findings)) {
		say_comment(stream, 0,
		            str_fmt("%s: %s", label_name(verdict->label), verdict->text));
		for_each (const char, line, verdict->details)
			say_comment(stream, 0, str_fmt("    %s", line));
	}
	for_each (const char, note, verdict_notes(diagnosis))
		say_comment(stream, 0, str_fmt("note: %s", note));
	for_each (const char, note, plan->old_failures)
		say_comment(stream, 0, str_fmt("warning: %s", note));
}

static void print_plan(FILE *stream, const struct fix_plan *plan, bool follows_a_fix)
{
	for_each (struct finding, finding, plan->diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE)
			print_fault(stream, plan, finding);
	for_each (struct finding, finding, plan->diagnosis->findings)
		if (finding->is_unexamined && finding->severity == SEVERITY_NOTE)
			say_comment(stream, 0, str_fmt("not checked: %s", finding->message));
	if (!plan->steps.count && !plan->change.edits.count) {
		print_without_plan(stream, plan, follows_a_fix);
		return;
	}
	fprintf(stream, "\n%s", project_change_script(&plan->change, false));
	print_script(stream, 0, script_of(plan->steps));
	for_each (const char, sentence, plan->remarks)
		say_comment(stream, 0, sentence);
}

static struct fix_plan *survey(const struct options *options, struct error *error)
{
	struct judgement judgement;
	struct timespec start;

	clock_gettime(CLOCK_REALTIME, &start);
	if (!subject_judge(NEW(struct context), options, SEVERITY_WARNING, &judgement, error))
		return NULL;
	json_decref(judgement.report);

	struct fix_plan *plan = plan_for(&judgement);

	plan->examined_at = start;
	return plan;
}

static int finish(const struct options *options, const struct fix_plan *plan,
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
	else if (!applied->has_failed)
		print_plan(stdout, plan, applied->was_started);
	return applied->has_failed ? STATUS_FAILED
	                           : status_for(plan->diagnosis->findings, SEVERITY_ERROR);
}

struct second_look {
	const struct options *options;
	const struct fix_plan *before;
	struct fix_plan *after;
	struct import_guard guard; /* of an environment */
};

static void import_before(void *context)
{
	guard_look_before(&((struct second_look *)context)->guard);
}

/* What was to be repaired, and still cannot be imported, is among the problems that remain. */
static bool import_again(void *context, struct error *error)
{
	struct second_look *look = context;
	struct context *changed = NEW(struct context);
	struct judgement judgement;

	say(stderr, "\nThe plan has run. Checking again.\n");
	if (!subject_judge(changed, look->options, SEVERITY_WARNING, &judgement, error))
		return false;
	json_decref(judgement.report);
	if (!guard_look_after(&look->guard, judgement.diagnosis, error))
		return false;
	conclude_imports(changed, judgement.diagnosis, guard_repaired(&look->guard));
	look->after = plan_for(&judgement);
	look->after->old_failures = guard_old_failures(&look->guard);
	return true;
}

static int apply_to_environment(const struct options *options, const struct fix_plan *plan)
{
	struct step_list steps = steps_to_apply(plan->diagnosis, plan->steps);
	struct second_look look = { options, .guard = { plan->diagnosis, .plan = plan->steps } };
	struct applied applied = { 0 };
	struct error error;

	if (!steps.count)
		return finish(options, plan, &applied);
	print_plan(stderr, plan, false);
	if (!apply_steps(plan->diagnosis, plan->examined_at, steps, options->yes.count,
	                 (struct apply_watch){ import_before, import_again, &look }, &applied,
	                 &error))
		return report_error(&error);
	if (!applied.was_started)
		return status_for(plan->diagnosis->findings, SEVERITY_ERROR);
	return finish(options, applied.has_failed ? plan : look.after, &applied);
}

/* A project's own tool may choose otherwise than the resolver did, so its lock is checked too. */
static bool look_again(void *context, struct error *error)
{
	struct second_look *look = context;

	say(stderr, "\nThe files are changed. Checking again.\n");
	if (!(look->after = survey(look->options, error)))
		return false;

	const struct finding *fault = findings_first_error(look->after->diagnosis->findings);

	return !fault || !look->before->change.repair->is_complete ||
	       fail(error, "after the change, %s", fault->message);
}

static int apply_to_project(const struct options *options, const struct fix_plan *plan)
{
	struct second_look look = { options, .before = plan };
	struct applied applied = { 0 };
	struct error error;

	print_plan(stderr, plan, false);
	if (!project_change_apply(&plan->change, options, look_again, &look, &applied, &error))
		return report_error(&error);
	if (!applied.was_started)
		return status_for(plan->diagnosis->findings, SEVERITY_ERROR);
	return finish(options, applied.has_failed ? plan : look.after, &applied);
}

static bool check_options(const struct options *options, struct error *error)
{
	const char *action = options_first_given(options, "apply|undo");

	if (options->apply.count && options->undo.count)
		return fail(error, "give either --apply or --undo");
	if (action && options->root.count)
		return fail(error, "--%s cannot change an image that --root names", action);
	return action || !options->yes.count || fail(error, "--yes goes with --apply or --undo");
}

int fix_command(const struct options *options)
{
	struct error error;

	if (!check_options(options, &error))
		return report_error(&error);
	if (options->undo.count)
		return undo_command(options);

	struct fix_plan *plan = way_back_check(options, &error) ? survey(options, &error) : NULL;

	if (!plan)
		return report_error(&error);
	if (!options->apply.count) {
		strlist_add(&plan->remarks, project_change_offer(&plan->change, options));
		return finish(options, plan, &(struct applied){ 0 });
	}
	return plan->change.edits.count ? apply_to_project(options, plan)
	                                : apply_to_environment(options, plan);
}
