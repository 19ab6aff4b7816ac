#include "cli/cli.h"

#include "base/text.h"
#include "catalog/findings.h"
#include "cli/input.h"
#include "explain/explain.h"

enum {
	ALIKE_IN_FULL = 3
};

static json_t *json_description(const struct finding_kind *row)
{
	return json_pack("{ss ss ss ss}", "id", row->id, "title", row->title, "description",
	                 row->description, "fix", row->fix);
}

/* The text form is Markdown. */
static int describe_findings(const struct options *options)
{
	const char *id = last(options->id);
	json_t *descriptions = json_array();
	struct strlist ids = finding_ids();

	for_each (const struct finding_kind, row, finding_kinds()) {
		if (!str_eq(id, "all") && !str_eq(id, row->id))
			continue;
		if (!options->json.count && json_array_size(descriptions))
			say(stdout, "\n");
		if (!options->json.count)
			say(stdout, "## %s\n\n%s.\n\n%s\n\nFix: %s\n", row->id, row->title,
			    row->description, row->fix);
		json_array_append_new(descriptions, json_description(row));
	}

	bool is_known = json_array_size(descriptions);

	if (!is_known)
		remark("there is no finding '%s'%s", id,
		       *text_suggestion(id, ids) ? text_suggestion(id, ids)
		                                 : "; --id all lists them");
	else if (options->json.count)
		print_json(json_pack("{sO}", "findings", descriptions));
	json_decref(descriptions);
	return is_known ? STATUS_OK : STATUS_ERROR;
}

/* By enum basis, for the clues that have a cause. */
static const struct {
	const char *name, *lead;
} bases[] = {
	{ "signature", "likeliest:" },
	{ "environment", "less sure, by the environment here:" },
	{ "versions", "less sure, by the versions in the log:" },
	{ "wording", "less sure, by the wording:" },
};

static json_t *json_facts(const struct clue *clue)
{
	const struct echoed_command *command = &clue->command;
	json_t *facts = json_object();

	for (const struct clue *part = clue; part; part = part->scene)
		for_each (const char, name, part->fact_names)
			json_object_set_new(facts, name, json_text(clue_fact(clue, name)));
	if (command->include_dirs.count || command->lib_dirs.count || command->rpaths.count)
		json_object_set_new(facts, "command",
		                    json_pack("{so so so}", "include_dirs",
		                              json_texts(command->include_dirs), "lib_dirs",
		                              json_texts(command->lib_dirs), "rpaths",
		                              json_texts(command->rpaths)));
	return facts;
}

static json_t *json_cause(const struct clue *clue, const struct cause *cause)
{
	return json_pack("{ss sI so so so so so sI so so so ss}", "id", cause->id, "line",
	                 (json_int_t)clue->line, "text", json_text(clue->text), "message",
	                 json_text(clue->message), "fix", json_text(cause->fix), "steps",
	                 json_steps(cause->steps), "confirmed",
	                 cause->confirmation == CAUSE_UNKNOWN
	                         ? json_null()
	                         : json_boolean(cause->confirmation == CAUSE_CONFIRMED),
	                 "count", (json_int_t)clue->count, "evidence", json_texts(cause->evidence),
	                 "tell", json_text(finding_kind_of(cause->id)->tell), "facts",
	                 json_facts(clue), "basis", bases[clue->basis].name);
}

static json_t *json_failure(struct clue_list clues)
{
	for_each (struct clue, clue, clues)
		if (clue->basis == BASIS_NONE)
			return json_pack("{sI so so so}", "line", (json_int_t)clue->line, "text",
			                 json_text(clue->text), "package",
			                 json_text(clue_fact(clue, "package")), "next",
			                 json_text(clue->causes.items[0]->fix));
	return json_null();
}

/* What the machine refutes goes last, whichever message it belongs to. */
static void print_as_json(struct clue_list clues, struct strlist omissions)
{
	json_t *causes = json_array();

	for (int refuted = 0; refuted <= 1; refuted++)
		for_each (struct clue, clue, clues)
			for_each (struct cause, cause, clue->causes)
				if ((cause->confirmation == CAUSE_REFUTED) == refuted &&
				    clue->basis != BASIS_NONE)
					json_array_append_new(causes, json_cause(clue, cause));
	print_json(json_pack("{so so so}", "causes", causes, "unexplained", json_failure(clues),
	                     "omitted", json_texts(omissions)));
}

static void print_cause(const struct cause *cause, const char *lead, bool has_rivals)
{
	const struct finding_kind *row = finding_kind_of(cause->id);

	say(stdout, "  ");
	say_in(stdout, cause->confirmation == CAUSE_CONFIRMED ? STYLE_GOOD : STYLE_WARNING, "%s",
	       lead);
	say(stdout, " %s [%s]\n", row->title, cause->id);
	for_each (const char, line, cause->evidence)
		say(stdout, "      %s\n", line);
	if (has_rivals && row->tell)
		say(stdout, "      to confirm: %s\n", row->tell);
	say(stdout, "    fix: %s\n", cause->fix);
}

/* What only follows from an error above needs no causes of its own. */
static void print_clue(const struct clue *clue, bool follows_another)
{
	const struct cause *first = clue->causes.items[0];
	const struct echoed_command *command = &clue->command;
	bool has_rivals = first->confirmation == CAUSE_UNKNOWN && clue->causes.count > 1 &&
	                  clue->causes.items[1]->confirmation == CAUSE_UNKNOWN;

	say_in(stdout, STYLE_BOLD, "line %zu%s:", clue->line, clue->count > 1 ? " and later" : "");
	say(stdout, " %s\n  %s\n", clue->text, clue->message);
	if (clue->basis == BASIS_NONE) {
		for_each (const char, line, first->evidence)
			say(stdout, "      %s\n", line);
		say(stdout, "    next: %s\n", first->fix);
		return;
	}
	if (follows_another && clue->basis == BASIS_SIGNATURE &&
	    str_eq(clue->signature->rank, "consequence"))
		return;
	if (command->include_dirs.count || command->lib_dirs.count)
		say(stdout, "  The command had -I: %s; -L: %s; rpath: %s\n",
		    command->include_dirs.count ? strlist_join(command->include_dirs, " ") : "none",
		    command->lib_dirs.count ? strlist_join(command->lib_dirs, " ") : "none",
		    command->rpaths.count ? strlist_join(command->rpaths, " ") : "none");
	for_each (struct cause, cause, clue->causes) {
		if (cause->confirmation == CAUSE_CONFIRMED)
			print_cause(cause, "confirmed here:", false);
		else if (cause == first)
			print_cause(cause,
			            cause->confirmation == CAUSE_REFUTED
			                    ? "not on this machine; likely where the log was made:"
			            : clue->is_aside ? "the program went on:"
			                             : bases[clue->basis].lead,
			            has_rivals);
		else if (has_rivals && cause->confirmation == CAUSE_UNKNOWN)
			print_cause(cause, "or:", true);
	}
}

/* Many messages of one kind, as ldd prints them, take a line each after the first few. */
static void print_clues(struct clue_list clues)
{
	for (size_t i = 0; i < clues.count; i++) {
		const struct clue *clue = clues.items[i];
		size_t alike = 0;

		for (size_t earlier = 0; earlier < i; earlier++)
			alike += clues.items[earlier]->signature == clue->signature;
		if (alike >= ALIKE_IN_FULL) {
			say(stdout, "line %zu: %s [%s]\n", clue->line, str_trim(clue->message),
			    clue->causes.items[0]->id);
			continue;
		}
		say_lines(stdout, i ? "\n" : "");
		print_clue(clue, i);
	}
}

/* With --no-scan, the target that options describe; else NULL. */
static bool read_target(const struct options *options, const struct target **target,
                        struct error *error)
{
	struct context context;

	*target = NULL;
	if (!options->no_scan.count || !options_first_given(options, "gpu|arch|driver|target"))
		return true;
	if (!context_open(&context, options, error) || !context_scan_driver(&context, error))
		return false;
	*target = context.inventory->target;
	return true;
}

static bool read_log(const struct options *options, struct explanation *explanation,
                     struct error *error)
{
	const struct target *target;
	struct input input;

	if (!read_target(options, &target, error) ||
	    !input_open(&input, last(options->operands), "paste the log, and end with Ctrl-D",
	                error))
		return false;

	bool complete = explain_stream(input.fd, input.name, target, explanation, error);

	input_close(&input);
	return complete;
}

/* The environment that the log's paths lead to is the one that failed, whichever is active. */
static const char *python_of_log(const struct context *context, struct clue_list clues)
{
	for_each (struct clue, clue, clues)
		if (clue->site_dir && fs_is_dir(context->machine, clue->site_dir))
			return clue->site_dir;
	return NULL;
}

static bool confirm_clues(const struct options *given, struct clue_list *clues, struct error *error)
{
	struct options options = *given;
	struct context context;

	if (!context_open(&context, &options, error))
		return false;
	if (!options.python.count)
		options.python = STRLIST(python_of_log(&context, *clues));
	for_each (struct clue, clue, *clues)
		context.request.needs_nvcc |= clue_wants(clue, "build");
	/* The log may be a build's, whatever the environment holds. */
	context.request.needs_stack = true;

	struct diagnosis *diagnosis =
		context_scan(&context, error) ? context_survey(&context, false, error) : NULL;

	if (diagnosis)
		*clues = explain_confirm(*clues, diagnosis);
	return diagnosis;
}

static bool has_cause(struct clue_list clues)
{
	for_each (struct clue, clue, clues)
		if (clue->basis != BASIS_NONE)
			return true;
	return false;
}

int explain_command(const struct options *options)
{
	struct explanation explanation;
	struct clue_list *clues = &explanation.clues;
	struct error error;

	if (options->id.count)
		return describe_findings(options);
	if (!read_log(options, &explanation, &error) ||
	    (clues->count && !options->no_scan.count && !confirm_clues(options, clues, &error)))
		return report_error(&error);
	if (options->json.count) {
		print_as_json(*clues, explanation.omissions);
	} else {
		print_clues(*clues);
		if (!clues->count)
			say(stdout,
			    "Nothing in this log is recognised. `cudacfg check` and `cudacfg "
			    "verify` test the set-up itself.\n");
		for_each (const char, sentence, explanation.omissions)
			say(stdout, "%s\n", sentence);
	}
	return has_cause(*clues) ? STATUS_OK : STATUS_FAILED;
}
