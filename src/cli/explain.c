#include "cli/cli.h"

#include "base/text.h"
#include "catalog/findings.h"
#include "cli/input.h"
#include "cli/screen.h"
#include "explain/explain.h"

enum {
	ALIKE_IN_FULL = 3,
	INDENT = 4,
};

static json_t *json_description(const struct finding_kind *row)
{
	return json_pack("{ss ss ss ss}", "id", row->id, "title", row->title, "description",
	                 row->description, "fix", row->fix);
}

/* As Markdown. The completions read its headings. */
static void print_description(const struct finding_kind *row)
{
	say(stdout, "## %s\n", row->id);
	for_each (const char, paragraph,
	          STRLIST(str_fmt("%s.", row->title), row->description,
	                  str_fmt("Fix: %s", row->fix))) {
		say(stdout, "\n");
		say_wrapped(stdout, 0, 0, paragraph);
	}
}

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
			print_description(row);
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
	{ "signature", "likely cause:" },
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

static void print_heading(const struct cause *cause, const char *lead)
{
	say_in(stdout, cause->confirmation == CAUSE_CONFIRMED ? STYLE_GOOD : STYLE_WARNING, "%s ",
	       lead);
	say_wrapped(stdout, strlen(lead) + 1, 2,
	            str_fmt("%s [%s]", finding_kind_of(cause->id)->title, cause->id));
}

/* Rival causes often share a command. The sentence with it is printed once. */
static const char *without_repeats(const char *fix, struct map *commands)
{
	struct strlist kept = { 0 };

	for_each (const char, sentence, strlist_split(str_replace(fix, ". ", ".\n"), "\n")) {
		const char *command = str_after(sentence, "`");

		if (!command || map_first_visit(commands, str_until(command, "`")))
			list_add(&kept, sentence);
	}
	return kept.count ? strlist_join(kept, " ") : "As above.";
}

static void print_cure(const struct cause *cause, bool has_rivals, struct map *commands)
{
	const char *tell = finding_kind_of(cause->id)->tell;

	for_each (const char, line, cause->evidence)
		say_indented(stdout, INDENT, line);
	if (has_rivals && tell)
		say_indented(stdout, INDENT, str_fmt("to confirm: %s", tell));
	if (cause->steps.count)
		print_fix(stdout, script_among(cause->steps, cause->whole_run));
	else
		say_labelled(stdout, LABEL_HELP, without_repeats(cause->fix, commands));
}

static const char *dirs_text(struct strlist dirs)
{
	return dirs.count ? strlist_join(dirs, " ") : "none";
}

static void print_message(const struct clue *clue, size_t indent)
{
	const struct echoed_command *command = &clue->command;

	say_indented(stdout, indent,
	             str_fmt("line %zu%s: %s", clue->line, clue->count > 1 ? " and later" : "",
	                     clue->text));
	say_indented(stdout, INDENT, clue->message);
	if (command->include_dirs.count || command->lib_dirs.count)
		say_indented(stdout, INDENT,
		             str_fmt("The command had -I: %s; -L: %s; rpath: %s",
		                     dirs_text(command->include_dirs), dirs_text(command->lib_dirs),
		                     dirs_text(command->rpaths)));
}

static const char *lead_for(const struct clue *clue, const struct cause *cause)
{
	if (cause->confirmation == CAUSE_CONFIRMED)
		return "confirmed here:";
	if (cause->confirmation == CAUSE_REFUTED)
		return "not on this machine; likely where the log was made:";
	return clue->is_aside ? "the program went on:" : bases[clue->basis].lead;
}

/* What only follows from an error above needs no causes of its own. */
static void print_clue(const struct clue *clue, bool follows_another)
{
	const struct cause *first = clue->causes.items[0];
	bool has_rivals = first->confirmation == CAUSE_UNKNOWN && clue->causes.count > 1 &&
	                  clue->causes.items[1]->confirmation == CAUSE_UNKNOWN;
	struct map commands = { 0 };

	if (follows_another && clue->basis == BASIS_SIGNATURE &&
	    str_eq(clue->signature->rank, "consequence")) {
		print_message(clue, 0);
		return;
	}
	if (clue->basis == BASIS_NONE)
		say_labelled(stdout, LABEL_UNSURE, "the cause of this failure is not known");
	else
		print_heading(first, lead_for(clue, first));
	print_message(clue, INDENT);
	if (clue->basis == BASIS_NONE) {
		for_each (const char, line, first->evidence)
			say_indented(stdout, INDENT, line);
		say_labelled(stdout, LABEL_HELP, first->fix);
		return;
	}
	print_cure(first, has_rivals, &commands);
	for_each (struct cause, cause, clue->causes) {
		bool is_rival = has_rivals && cause->confirmation == CAUSE_UNKNOWN;

		if (cause == first || !(is_rival || cause->confirmation == CAUSE_CONFIRMED))
			continue;
		fputc('\n', stdout);
		print_heading(cause, is_rival ? "or:" : lead_for(clue, cause));
		print_cure(cause, is_rival, &commands);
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
			say_indented(stdout, 0,
			             str_fmt("line %zu: %s [%s]", clue->line,
			                     str_trim(clue->message), clue->causes.items[0]->id));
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
		if (!clues->count) {
			say_labelled(stdout, LABEL_UNSURE, "nothing in this log is recognised");
			say_labelled(
				stdout, LABEL_HELP,
				"test the set-up itself with `cudacfg check` and `cudacfg verify`");
		}
		for_each (const char, sentence, explanation.omissions)
			say_labelled(stdout, LABEL_NOTE, sentence);
	}
	return has_cause(*clues) ? STATUS_OK : STATUS_FAILED;
}
