#include "cli/report.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/subject.h"

static const char *requirements_text(const struct request *request, struct strlist required)
{
	struct strlist parts = STRLIST(
		str_fmt("CUDA %s", str_or(request->cuda.spec, "of any version")),
		request->no_cudnn ? NULL
				  : str_fmt("cuDNN %s", str_or(request->cudnn.spec, "to match")));

	strlist_add_all(&parts, arch_names(request->arches, "sm_"));
	strlist_add_all(&parts, wanted_texts(request->with));
	strlist_add_all(&parts, required);
	return strlist_join(parts, ", ");
}

static bool lacks_stack(const struct diagnosis *diagnosis)
{
	return diagnosis->judges_build && !diagnosis->selection.stack;
}

static void print_installs(const struct context *context, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;

	fputc('\n', stderr);
	say_wrapped(
		stderr, 0, 2,
		str_fmt("Required: %s", requirements_text(diagnosis->request, context->required)));
	say(stderr, "Found:%s\n",
	    inventory->toolkits.count || inventory->cudnns.count ? "" : " nothing");
	report_installs(stderr, diagnosis, false);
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

static void print_answer(FILE *stream, const struct judgement *judgement)
{
	struct finding_list shown = findings_to_show(judgement);

	if (judgement->headline)
		say_wrapped(stream, 0, 2, judgement->headline);
	else
		print_verdicts(stream, judgement->diagnosis, false);
	for_each (const char, sentence, judgement->remarks)
		say_wrapped(stream, 0, 2, sentence);
	print_fix(stream, shown);
	for_each (const char, sentence,
	          judgement->repair ? judgement->repair->remarks : (struct strlist){ 0 })
		say_comment(stream, 2, sentence);
	print_findings(stream, shown, true);
}

/* In the log of a build or an installer, nothing else says who is speaking. */
static void print_ending(const struct context *context, const struct diagnosis *diagnosis,
                         int status)
{
	if (lacks_stack(diagnosis))
		print_installs(context, diagnosis);
	else if (status == STATUS_FAILED && !findings_reach(diagnosis->findings, SEVERITY_ERROR))
		say(stderr, "\nWith --strict, a warning fails the check.\n");
	fputc('\n', stderr);
	remark("%s", status == STATUS_FAILED ? "check failed" : "could not tell");
}

/* Reading an environment cannot show what its Python code will do. */
static void offer_verify(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);

	if (diagnosis_has_python_verdict(diagnosis) && python->executable &&
	    !diagnosis->inventory->machine->root)
		say(stdout, "To try the real imports: cudacfg verify --python %s\n",
		    shell_quote(python->prefix));
}

static void print_as_text(const struct context *context, const struct judgement *judgement,
                          int status)
{
	bool is_in_full = judgement->is_survey && context->options->verbose.count;
	FILE *stream = status == STATUS_OK || is_in_full ? stdout : stderr;
	const char *file =
		judgement->path && !str_eq(judgement->file, judgement->path) &&
				!str_eq(judgement->path, "-") && judgement->file
			? str_or(str_skip(judgement->file, str_fmt("%s/", judgement->path)),
	                         path_name(judgement->file))
			: NULL;

	if (judgement->path && judgement->noun)
		say(stream, "Checked %s as %s%s.\n",
		    str_eq(judgement->path, "-") ? "standard input" : judgement->path,
		    judgement->noun, file ? str_fmt(", from %s", file) : "");
	if (is_in_full)
		report_text(stream, judgement->diagnosis, (struct cudnn_env_advice){ 0 }, true);
	else if (status != STATUS_OK || !judgement->is_survey || context->image)
		print_answer(stream, judgement);
	else if (judgement->path || is_terminal(stream))
		print_pass(judgement->diagnosis);
	if (stream == stderr)
		print_ending(context, judgement->diagnosis, status);
	else if (status == STATUS_OK && judgement->is_survey && is_terminal(stream))
		offer_verify(judgement->diagnosis);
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
