#include "image/shell_text.h"

#include "base/pool.h"
#include "base/str.h"

static const struct {
	const char *sign;
	enum shell_joint joint;
} joints[] = {
	{ "&&", JOINT_AND }, { "||", JOINT_OR },   { "|", JOINT_PIPE }, { "&", JOINT_BACKGROUND },
	{ "(", JOINT_OPEN }, { ")", JOINT_CLOSE }, { ";", JOINT_END },  { "\n", JOINT_END },
};

struct cutter {
	const char *at;
	struct strbuf command;
	char quote;
	const char *document_end; /* the last line of a here-document that starts after this line */
	struct shell_command_list commands;
};

static void take(struct cutter *cutter, size_t length)
{
	strbuf_add_bytes(&cutter->command, cutter->at, length);
	cutter->at += length;
}

static const char *past_backquotes(const char *at)
{
	at = strchrnul(at + 1, '`');
	return *at ? at + 1 : at;
}

static const char *past_brackets(const char *at)
{
	int depth = 0;

	do
		depth += (*at == '(') - (*at == ')');
	while (*++at && depth);
	return at;
}

static void end_command(struct cutter *cutter, enum shell_joint joint)
{
	const char *text = cutter->command.length ? str_trim(cutter->command.data) : "";

	if (*text || joint == JOINT_OPEN || joint == JOINT_CLOSE)
		list_add(&cutter->commands, MAKE(struct shell_command, text, joint));
	cutter->command = (struct strbuf){ 0 };
}

static void skip_document(struct cutter *cutter)
{
	while (cutter->document_end && *cutter->at) {
		size_t length = strcspn(cutter->at, "\n");

		if (str_eq(str_trim(str_ndup(cutter->at, length)), cutter->document_end))
			cutter->document_end = NULL;
		cutter->at += length + !!cutter->at[length];
	}
}

static void take_redirection(struct cutter *cutter)
{
	size_t length = strspn(cutter->at, "<>&");
	const char *name = cutter->at + length + strspn(cutter->at + length, "- '\"\\");

	if (length == 2 && str_starts(cutter->at, "<<"))
		cutter->document_end = str_ndup(name, strspn(name, ALPHANUMERICS "_-"));
	take(cutter, length);
}

static bool take_joint(struct cutter *cutter)
{
	for (size_t i = 0; i < ARRAY_SIZE(joints); i++) {
		if (!str_starts(cutter->at, joints[i].sign))
			continue;
		end_command(cutter, joints[i].joint);
		cutter->at += strlen(joints[i].sign);
		if (*joints[i].sign == '\n')
			skip_document(cutter);
		return true;
	}
	return false;
}

static void take_unquoted(struct cutter *cutter)
{
	const struct strbuf *command = &cutter->command;
	char next = *cutter->at;

	if (next == '#' && (!command->length || strchr(" \t", command->data[command->length - 1])))
		cutter->at = strchrnul(cutter->at, '\n');
	else if (next == '<' || next == '>' || str_starts(cutter->at, "&>"))
		take_redirection(cutter);
	else if (!take_joint(cutter))
		take(cutter, 1);
	if (next == '\'' || next == '"')
		cutter->quote = next;
}

static void take_next(struct cutter *cutter)
{
	const char *at = cutter->at;
	bool is_literal = cutter->quote == '\'';

	if (!is_literal && str_starts(at, "\\\n")) {
		cutter->at += 2;
	} else if (!is_literal && *at == '\\' && at[1]) {
		take(cutter, 2);
	} else if (!is_literal && (*at == '`' || str_starts(at, "$("))) {
		strbuf_add(&cutter->command, UNKNOWN_OUTPUT);
		cutter->at = *at == '`' ? past_backquotes(at) : past_brackets(at + 1);
	} else if (!is_literal && str_starts(at, "${")) {
		take(cutter, strcspn(at, "}\n"));
	} else if (cutter->quote) {
		if (*at == cutter->quote)
			cutter->quote = '\0';
		take(cutter, 1);
	} else {
		take_unquoted(cutter);
	}
}

struct shell_command_list shell_commands(const char *text)
{
	struct cutter cutter = { .at = text };

	while (*cutter.at)
		take_next(&cutter);
	end_command(&cutter, JOINT_END);
	return cutter.commands;
}
