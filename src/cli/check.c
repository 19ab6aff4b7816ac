#include "cli/report.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/project_change.h"
#include "cli/subject.h"

static bool lacks_stack(const struct diagnosis *diagnosis)
{
	return diagnosis->judges_build && !diagnosis->selection.stack;
}

/* A survey of the machine has many notes, which matter only if they say why there is no pass. */
static struct finding_list findings_to_show(const struct judgement *judgement)
{
	const struct diagnosis *diagnosis = judgement->diagnosis;
	struct finding_list shown = { 0 };

	for_each (struct finding, finding, diagnosis->findings)
		if (!judgement->is_survey || finding->severity > SEVERITY_NOTE ||
		    finding->is_unexamined ||
		    (lacks_stack(diagnosis) && !str_starts(finding->id, "multiple-")))
			list_add(&shown, finding);
	return shown;
}

static const char *about_stack(const struct diagnosis *diagnosis)
{
	const struct stack *stack = diagnosis->judges_build ? diagnosis->selection.stack : NULL;
	struct strlist roots = { 0 };

	if (!stack)
		return NULL;
	list_add(&roots, stack->toolkit->install.root);
	strlist_add_new(&roots, stack->cudnn ? stack->cudnn->install.root : NULL);
	return str_fmt("checked the stack in %s", strlist_enumerate(roots));
}

/* The notes on the Python and on the stack name those two kinds. */
static const char *about_subject(const struct judgement *judgement)
{
	const char *path = judgement->path;

	if (!path || !judgement->noun || str_matches(judgement->kind, "environment|stack"))
		return NULL;
	if (str_eq(path, "-"))
		return str_fmt("checked standard input as %s", judgement->noun);
	if (!judgement->file || str_eq(judgement->file, path))
		return str_fmt("checked %s as %s", path, judgement->noun);
	return str_fmt("checked %s as %s, from %s", path, judgement->noun,
	               str_or(str_skip(judgement->file, str_fmt("%s/", path)),
	                      path_name(judgement->file)));
}

/* The first line always agrees with the exit status. */
static struct statement_list led_by_status(struct statement_list verdicts, int status,
                                           struct finding_list findings)
{
	bool is_by_strict = status == STATUS_FAILED && !findings_reach(findings, SEVERITY_ERROR);
	enum label label = status == STATUS_FAILED ? LABEL_FAILED : LABEL_UNSURE;
	struct statement_list sorted = { 0 };

	if (status == STATUS_OK) {
		for (int passes = 1; passes >= 0; passes--)
			for_each (struct statement, verdict, verdicts)
				if ((verdict->label == LABEL_OK ||
				     verdict->label == LABEL_WARNING) == passes)
					list_add(&sorted, verdict);
		return sorted;
	}
	if (!is_by_strict && (!verdicts.count || verdicts.items[0]->label == label))
		return verdicts;
	sorted = statements_of(label, is_by_strict            ? "--strict allows no warning"
	                              : label == LABEL_FAILED ? "there is an error"
	                                                      : "not everything could be checked");
	for_each (struct statement, verdict, verdicts)
		list_add(&sorted, verdict);
	return sorted;
}

/* Reading an environment cannot show what its Python code will do. */
static const char *offer_to_verify(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);

	return diagnosis_has_python_verdict(diagnosis) && python->executable &&
	                       !diagnosis->inventory->machine->root
	               ? str_fmt("to try the real imports, run `cudacfg verify --python %s`",
	                         shell_quote(python->prefix))
	               : NULL;
}

static struct screen screen_of(const struct context *context, const struct judgement *judgement,
                               int status)
{
	const struct diagnosis *diagnosis = judgement->diagnosis;
	bool is_clean_pass = status == STATUS_OK && judgement->is_survey && !context->image &&
	                     !findings_reach(diagnosis->findings, SEVERITY_WARNING);
	struct screen screen = screen_for(diagnosis, findings_to_show(judgement));

	screen.verdicts =
		led_by_status(judgement->verdicts.count ? judgement->verdicts : screen.verdicts,
	                      status, diagnosis->findings);
	strlist_add(&screen.notes, screen.verdicts.count ? about_subject(judgement) : NULL);
	strlist_add(&screen.notes, about_stack(diagnosis));
	strlist_add_all(&screen.notes, judgement->remarks);
	if (is_clean_pass) {
		screen.fix_remarks =
			STRLIST(is_terminal(stdout) ? offer_to_verify(diagnosis) : NULL);
	} else if (judgement->repair) {
		struct project_change change = project_change_for(judgement->repair);

		strlist_add_all(&screen.fix_remarks, judgement->repair->remarks);
		strlist_add(&screen.fix_remarks, project_change_offer(&change, context->options));
	}
	return screen;
}

static void print_as_text(const struct context *context, const struct judgement *judgement,
                          int status)
{
	bool is_gate = judgement->is_survey && !judgement->path && !context->image;

	if (judgement->is_survey && context->options->verbose.count) {
		report_text(stdout, judgement->diagnosis, (struct cudnn_env_advice){ 0 }, true);
		return;
	}
	if (is_gate && status == STATUS_OK && !is_terminal(stdout))
		return;
	shorten_framework_paths(judgement->diagnosis);
	screen_print(status == STATUS_OK ? stdout : stderr, screen_of(context, judgement, status));
	if (is_gate && status != STATUS_OK)
		sign_off(status == STATUS_FAILED ? "check failed" : "could not tell");
}

json_t *json_repair(const struct repair *repair)
{
	return repair ? json_pack("{sb so}", "confirmed", repair->is_confirmed, "remarks",
	                          json_texts(repair->remarks))
	              : json_null();
}

static void print_as_json(const struct judgement *judgement, int status)
{
	json_t *report = judgement->report ? judgement->report : report_json(judgement->diagnosis);

	json_object_set_new(report, "subject",
	                    json_pack("{ss so so}", "kind", judgement->kind, "path",
	                              json_text(judgement->path), "file",
	                              json_text(judgement->file)));
	json_object_set_new(report, "repair", json_repair(judgement->repair));
	json_object_set_new(report, "ok",
	                    status == STATUS_SKIPPED ? json_null()
	                                             : json_boolean(status == STATUS_OK));
	print_json(report);
}

int check_command(const struct options *options)
{
	enum severity fails_from = options->strict.count ? SEVERITY_WARNING : SEVERITY_ERROR;
	struct judgement judgement;
	struct context context;
	struct error error;

	if (!subject_judge(&context, options, fails_from, &judgement, &error))
		return report_error(&error);

	int status = lacks_stack(judgement.diagnosis)
	                     ? STATUS_FAILED
	                     : status_for(judgement.diagnosis->findings, fails_from);

	if (options->json.count)
		print_as_json(&judgement, status);
	else
		print_as_text(&context, &judgement, status);
	return status;
}
