#include "cli/screen.h"

#include "remedy/dockerfile.h"

enum {
	DETAIL_INDENT = 4
};

struct screen screen_for(const struct diagnosis *diagnosis, struct finding_list shown)
{
	return (struct screen){ verdicts_of(diagnosis, shown), shown,
		                .notes = verdict_notes(diagnosis) };
}

void print_script(FILE *stream, size_t indent, struct script script)
{
	for_each (const char, command, script.commands)
		say_command(stream, indent, command);
	for_each (const char, remark, script.remarks)
		say_comment(stream, indent, remark);
}

static void print_advice(FILE *stream, struct strlist remarks)
{
	for_each (const char, remark, remarks)
		say_labelled(stream, LABEL_HELP, remark);
}

/* A note's steps are no part of the fix, so they stand with the note. */
static void print_own_steps(FILE *stream, const struct finding *note)
{
	struct script script = script_of(note->steps);

	if (!script.commands.count) {
		print_advice(stream, script.remarks);
		return;
	}
	say_labelled(stream, LABEL_HELP,
	             note->is_unexamined ? "to find out, run" : "if it matters, run");
	print_script(stream, DETAIL_INDENT, script);
}

static enum label label_of(const struct finding *finding)
{
	static const enum label labels[] = { [SEVERITY_NOTE] = LABEL_NOTE,
		                             [SEVERITY_WARNING] = LABEL_WARNING,
		                             [SEVERITY_ERROR] = LABEL_ERROR };

	return finding->is_unexamined && finding->severity == SEVERITY_NOTE
	               ? LABEL_NOT_CHECKED
	               : labels[finding->severity];
}

static void print_finding(FILE *stream, const struct finding *finding, bool has_short_notes)
{
	say_labelled(stream, label_of(finding), str_fmt("%s [%s]", finding->message, finding->id));
	if (has_short_notes && label_of(finding) == LABEL_NOTE)
		return;
	for_each (const char, line, finding->evidence)
		say_indented(stream, DETAIL_INDENT, line);
	if (finding->severity == SEVERITY_NOTE)
		print_own_steps(stream, finding);
}

void print_fix(FILE *stream, struct script script)
{
	if (!script.commands.count) {
		print_advice(stream, script.remarks);
		return;
	}
	fputc('\n', stream);
	say_in(stream, STYLE_BOLD,
	       "Fix%s:", dockerfile_is_begun() ? ", at the end of the Dockerfile" : "");
	fputc('\n', stream);
	print_script(stream, 2, script);
}

void screen_print(FILE *stream, struct screen screen)
{
	struct script fix = script_of(findings_steps(screen.findings));

	for_each (struct statement, verdict, screen.verdicts) {
		say_labelled(stream, verdict->label, verdict->text);
		for_each (const char, line, verdict->details)
			say_indented(stream, DETAIL_INDENT, line);
	}
	if (screen.verdicts.count && screen.findings.count)
		fputc('\n', stream);
	for_each (struct finding, finding, screen.findings)
		print_finding(stream, finding, screen.has_short_notes);
	for_each (const char, note, screen.notes)
		say_labelled(stream, LABEL_NOTE, note);
	strlist_add_all(&fix.remarks, screen.fix_remarks);
	print_fix(stream, fix);
}
