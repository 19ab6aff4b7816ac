/* The help of one command. The completions read it, so they depend on its indentation. */
#include "cli/cli.h"

#include "cli/formats.h"
#include "cli/question.h"

static const char *const headings[] = {
	[GROUP_ACTION] = "What to do",
	[GROUP_SUBJECT] = "What to check",
	[GROUP_MACHINE] = "For which machine (by default, this one)",
	[GROUP_STACK] = "With which stack (a CUDA toolkit and a cuDNN)",
	[GROUP_OTHER] = "Other options",
};

enum {
	HELP_COLUMN = 22,
	LIST_INDENT = 4,
};

static void print_row(const char *name, const char *help)
{
	say(stdout, "  %-*s", HELP_COLUMN - 2, name);
	say_wrapped(stdout, HELP_COLUMN, HELP_COLUMN, help);
}

static bool is_shown(const struct command *command, const struct option_spec *spec)
{
	return spec->help && (!spec->shown_by || str_matches(command->name, spec->shown_by));
}

static const char *heading_of(const struct command *command, enum option_group group)
{
	if (group == GROUP_SUBJECT && str_eq(command->name, "advise"))
		return "What to install";
	if (group == GROUP_SUBJECT && str_matches(command->name, "flags|write|run"))
		return "For which Python";
	return headings[group];
}

static void print_group(const struct command *command, enum option_group group)
{
	const char *operand_help = group == GROUP_SUBJECT ? command->operand_help : NULL;
	struct option_spec_list shown = { 0 };

	for_each (const struct option_spec, spec, options_of(command->name))
		if (spec->group == group && is_shown(command, spec))
			list_add(&shown, spec);
	if (shown.count || operand_help)
		say(stdout, "\n%s:\n", heading_of(command, group));
	if (operand_help)
		print_row(strlist_first(strlist_split(command->operands, " [].")), operand_help);
	for_each (const struct option_spec, spec, shown)
		print_row(str_fmt("--%s %s", spec->name, str_or(spec->argument, "")), spec->help);
}

static void print_names(const char *heading, struct strlist names)
{
	say(stdout, "\n%s:\n%*s", heading, LIST_INDENT, "");
	say_wrapped(stdout, LIST_INDENT, LIST_INDENT, strlist_join(names, " "));
}

void print_help(const struct command *command)
{
	bool has_rare = false;

	say(stdout, "%s.\n\nUsage: cudacfg %s [OPTION]...%s\n\nExamples:\n", command->summary,
	    command->name, command->operands);
	for_each (const char, example, strlist_split(command->examples, "\n"))
		say(stdout, "  %s\n", example);
	for (enum option_group group = GROUP_ACTION; group < ARRAY_SIZE(headings); group++)
		print_group(command, group);
	if (str_eq(command->name, "write"))
		print_names("Formats", format_names());
	if (str_eq(command->name, "advise"))
		print_names("Packages that need no network", question_package_names());
	say(stdout, "\nExit status: %s.\n", command->statuses);
	for_each (const struct option_spec, spec, options_of(command->name))
		has_rare |= !is_shown(command, spec);
	if (has_rare)
		say(stdout, "See `man cudacfg` for rarer options.\n");
}
