/* Tcl's syntax: commands, words, and the substitution of variables and of commands. */
#include "scan/modules/modulefile.h"

#define NAME_CHARACTERS ALPHANUMERICS "_"

struct parser {
	struct modulefile *module;
	const char *at;
};

static const char *read_script(struct parser *parser, bool in_brackets);

/* From an opening brace to its partner. Nothing inside is substituted. */
static const char *read_braces(struct parser *parser)
{
	const char *start = ++parser->at;

	for (int depth = 1; *parser->at; parser->at++) {
		depth += (*parser->at == '{') - (*parser->at == '}');
		if (!depth)
			return str_ndup(start, (size_t)(parser->at++ - start));
		parser->at += *parser->at == '\\' && parser->at[1];
	}
	return start;
}

/* After the dollar sign: name, ::name, {name} or env(NAME). */
static const char *read_variable(struct parser *parser)
{
	const char *start = str_or(str_skip(parser->at, "::"), parser->at);
	size_t length = strspn(start, NAME_CHARACTERS);
	const char *name;

	if (*start == '{') {
		parser->at = start;
		name = read_braces(parser);
		name = str_or(str_skip(name, "::"), name);
	} else {
		if (length && start[length] == '(')
			length += strcspn(start + length, ")\n");
		length += length && start[length] == ')' && memchr(start, '(', length);
		name = str_ndup(start, length);
		parser->at = start + length;
	}
	if (str_starts(name, "env("))
		return modulefile_call(parser->module, "getenv",
		                       STRLIST(str_until(name + strlen("env("), ")")));
	return *name ? modulefile_get(parser->module, name) : "$";
}

static const char *read_substituted(struct parser *parser, const char *ends)
{
	struct strbuf word = { 0 };

	while (!strchr(ends, *parser->at) && !parser->module->is_past_limit) {
		if (*ends != '"' && str_starts(parser->at, "\\\n"))
			break;

		char c = *parser->at++;

		if (c == '$')
			strbuf_add(&word, read_variable(parser));
		else if (c == '[')
			strbuf_add(&word, read_script(parser, true));
		else if (c == '\\' && *parser->at)
			strbuf_add_char(&word, *parser->at++);
		else
			strbuf_add_char(&word, c);
	}
	return strbuf_text(&word);
}

/* The bodies of if, switch, foreach and proc are words in braces, so each is read as a script. */
static const char *read_word(struct parser *parser, bool in_brackets)
{
	const char *word;

	if (*parser->at == '{') {
		word = read_braces(parser);
		if (modulefile_spend(parser->module, strlen(word)))
			modulefile_read_tcl(parser->module, word);
		return word;
	}
	if (*parser->at != '"')
		return read_substituted(parser, in_brackets ? " \t\r\n;]" : " \t\r\n;");
	parser->at++;
	word = read_substituted(parser, "\"");
	parser->at += *parser->at == '"';
	return word;
}

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
	while (str_starts(parser->at, "\\\n"))
		parser->at += 2 + strspn(parser->at + 2, " \t");
}

static const char *read_command(struct parser *parser, bool in_brackets)
{
	struct strlist words = { 0 };

	while (!strchr(in_brackets ? "\r\n;]" : "\r\n;", *parser->at) &&
	       !parser->module->is_past_limit) {
		const char *word = read_word(parser, in_brackets);

		list_add(&words, word);
		skip_spaces(parser);
	}
	if (words.count < 2)
		return MODULE_UNKNOWN;

	size_t length = str_matches(words.items[0], "file|string") ? 2 : 1;

	return modulefile_call(parser->module, strlist_join(strlist_from(words.items, length), " "),
	                       strlist_from(words.items + length, words.count - length));
}

/* Returns the result of the last command. */
static const char *read_script(struct parser *parser, bool in_brackets)
{
	const char *result = MODULE_UNKNOWN;

	if (!modulefile_enter(parser->module))
		return result;
	while (*(parser->at += strspn(parser->at, " \t\r\n;")) && !parser->module->is_past_limit) {
		if (in_brackets && *parser->at == ']') {
			parser->at++;
			break;
		}
		if (*parser->at == '#')
			parser->at += strcspn(parser->at, "\r\n");
		else
			result = read_command(parser, in_brackets);
	}
	modulefile_leave(parser->module);
	return result;
}

void modulefile_read_tcl(struct modulefile *module, const char *text)
{
	read_script(&(struct parser){ module, text }, false);
}
