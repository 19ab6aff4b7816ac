/* cudacfg fix: one plan for all findings, and with --apply the part of it that may be run. */
#include "cli/report.h"

#include "cli/apply.h"
#include "cli/subject.h"
#include "remedy/script.h"

/* A command with a remark only helps to find out more. */
static bool cures(const struct finding *finding)
{
	for_each (struct step, step, finding->steps)
		if (step->kind != STEP_MANUAL || (step->command && !step->remark))
			return true;
	return false;
}

static struct finding_list unresolved_in(struct finding_list findings)
{
	struct finding_list unresolved = { 0 };

	for_each (struct finding, finding, findings)
		if (finding->severity > SEVERITY_NOTE && !cures(finding))
			list_add(&unresolved, finding);
	return unresolved;
}

/* A warning that nothing cures is no reason to do anything. */
static struct step_list plan_for(struct finding_list findings)
{
	struct step_list steps = { 0 };

	for_each (struct finding, finding, findings)
		if (finding->severity == SEVERITY_ERROR ||
		    (finding->severity == SEVERITY_WARNING && cures(finding)))
			steps_add_all(&steps, finding->steps);
	return steps_merge(steps);
}

/* A failed command stops the rest, so that nothing is built on half a change. */
static const char *script_text(struct step_list steps)
{
	struct script script = script_of(steps);
	struct strbuf text = { 0 };

	if (script.commands.count)
		strbuf_addf(&text, "%s\n", strlist_join(script.commands, " &&\n"));
	for_each (const char, remark, script.remarks)
		strbuf_addf(&text, "# %s\n", remark);
	return strbuf_text(&text);
}

static void print_plan(FILE *stream, const struct diagnosis *diagnosis)
{
	struct step_list steps = plan_for(diagnosis->findings);

	for_each (struct finding, finding, diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE)
			say_comment(stream, 0,
			            str_fmt("%s%s: %s", severity_name(finding->severity),
			                    cures(finding) ? "" : ", which no command can fix",
			                    finding->message));
	for_each (struct finding, finding, diagnosis->findings)
		if (finding->is_unexamined && finding->severity == SEVERITY_NOTE)
			say_comment(stream, 0, str_fmt("not examined: %s", finding->message));
	if (!steps.count) {
		say_comment(stream, 0,
		            str_trim(str_fmt("Nothing to fix. %s", verdict_line(diagnosis))));
		return;
	}
	fputc('\n', stream);
	print_script(stream, 0, steps);
}

static struct diagnosis *survey(const struct options *options, struct context *context,
                                struct error *error)
{
	struct judgement judgement;

	if (!subject_judge(context, options, &judgement, error))
		return NULL;
	json_decref(judgement.report);
	return judgement.diagnosis;
}

static int finish(const struct options *options, const struct diagnosis *diagnosis,
                  const struct applied *applied)
{
	struct step_list steps = plan_for(diagnosis->findings);

	if (options->json.count)
		print_json(json_pack("{so so so so so so}", "steps", json_steps(steps), "script",
		                     json_text(script_text(steps)), "unresolved",
		                     json_findings(unresolved_in(diagnosis->findings)), "consumers",
		                     json_consumers(diagnosis->consumers), "applied",
		                     json_steps(applied->steps), "restore",
		                     json_text(applied->restore)));
	else
		print_plan(stdout, diagnosis);
	return applied->has_failed ? STATUS_FAILED
	                           : status_for(diagnosis->findings, SEVERITY_ERROR);
}

int fix_command(const struct options *options)
{
	struct applied applied = { 0 };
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

	struct diagnosis *diagnosis = survey(options, &context, &error);

	if (!diagnosis)
		return report_error(&error);

	struct step_list steps = options->apply.count
	                                 ? steps_to_apply(diagnosis, plan_for(diagnosis->findings))
	                                 : (struct step_list){ 0 };

	if (!steps.count)
		return finish(options, diagnosis, &applied);
	print_plan(stderr, diagnosis);
	if (!apply_steps(diagnosis, steps, options->yes.count, &applied, &error))
		return report_error(&error);
	if (!applied.was_started)
		return status_for(diagnosis->findings, SEVERITY_ERROR);
	say(stderr, "\nThe plan has run. Checking again.\n");
	if (!(diagnosis = survey(options, &context, &error)))
		return report_error(&error);
	return finish(options, diagnosis, &applied);
}
