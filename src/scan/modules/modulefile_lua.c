/* Lua's assignments and expressions. Keywords and other operators are passed over. */
#include "scan/modules/modulefile.h"

#define NAME_CHARACTERS ALPHANUMERICS "_"
#define SPACES " \t\r\n"

struct parser {
	struct modulefile *module;
	const char *at;
};

static const char *read_expression(struct parser *parser);

/* [[text]] or [==[text]==]; NULL if none starts here. */
static const char *read_long_string(struct parser *parser)
{
	size_t level = *parser->at == '[' ? strspn(parser->at + 1, "=") : 0;

	if (*parser->at != '[' || parser->at[level + 1] != '[')
		return NULL;

	const char *start = parser->at + level + 2;
	const char *closing = str_fmt("]%.*s]", (int)level, parser->at + 1);
	const char *end = strstr(start, closing);

	parser->at = end ? end + strlen(closing) : strchr(start, '\0');
	return end ? str_ndup(start, (size_t)(end - start)) : start;
}

static void skip_spaces(struct parser *parser)
{
	while (str_starts(parser->at += strspn(parser->at, SPACES), "--")) {
		parser->at += 2;
		if (!read_long_string(parser))
			parser->at += strcspn(parser->at, "\r\n");
	}
}

static bool take(struct parser *parser, const char *token)
{
	skip_spaces(parser);
	if (!str_starts(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static const char *read_quoted(struct parser *parser)
{
	struct strbuf text = { 0 };
	char quote = *parser->at++;

	for (; *parser->at && *parser->at != quote && *parser->at != '\n'; parser->at++) {
		parser->at += *parser->at == '\\' && parser->at[1];
		strbuf_add_char(&text, *parser->at);
	}
	parser->at += *parser->at == quote;
	return strbuf_text(&text);
}

/* A name with its fields, such as os.getenv, or a number. It is empty if there is none here. */
static const char *read_name(struct parser *parser)
{
	const char *start = parser->at;

	parser->at += strspn(start, NAME_CHARACTERS);
	while (parser->at > start && *parser->at == '.' && strspn(parser->at + 1, NAME_CHARACTERS))
		parser->at += 1 + strspn(parser->at + 1, NAME_CHARACTERS);
	return str_ndup(start, (size_t)(parser->at - start));
}

/* Appends the values up to a closing bracket. Of `key = value`, both count. */
static struct strlist read_list(struct parser *parser, struct strlist values)
{
	while (!take(parser, ")") && !take(parser, "}") && *parser->at &&
	       !parser->module->is_past_limit) {
		const char *value = take(parser, ",") ? NULL : read_expression(parser);

		strlist_add(&values, value);
	}
	return values;
}

/* A variable, a call, or an assignment. It takes at least one character. */
static const char *read_named(struct parser *parser)
{
	const char *name = read_name(parser);

	if (!*name) {
		parser->at += *parser->at && !strchr(")}", *parser->at);
		return MODULE_UNKNOWN;
	}
	if (take(parser, "(") || take(parser, "{"))
		return modulefile_call(parser->module, name,
		                       read_list(parser, (struct strlist){ 0 }));
	if (!take(parser, "==") && take(parser, "="))
		modulefile_set(parser->module, name, read_expression(parser));
	return str_matches(name, "[0-9]*") ? name : modulefile_get(parser->module, name);
}

static const char *read_term(struct parser *parser)
{
	const char *value;

	if (take(parser, "("))
		value = strlist_first(read_list(parser, (struct strlist){ 0 }));
	else if (*parser->at == '"' || *parser->at == '\'')
		value = read_quoted(parser);
	else if (!(value = read_long_string(parser)))
		value = read_named(parser);
	value = str_or(value, MODULE_UNKNOWN);
	while (take(parser, ":")) {
		const char *method = str_fmt("string.%s", read_name(parser));

		if (take(parser, "("))
			value = modulefile_call(parser->module, method,
			                        read_list(parser, STRLIST(value)));
	}
	return value;
}

static bool take_or(struct parser *parser)
{
	skip_spaces(parser);
	return strspn(parser->at, NAME_CHARACTERS) == strlen("or") && take(parser, "or");
}

static const char *read_expression(struct parser *parser)
{
	struct strbuf value = { 0 };

	if (!modulefile_enter(parser->module))
		return MODULE_UNKNOWN;
	do
		strbuf_add(&value, read_term(parser));
	while (take(parser, ".."));

	const char *fallback = take_or(parser) ? read_expression(parser) : NULL;

	modulefile_leave(parser->module);
	return fallback && str_has(value.data, MODULE_UNKNOWN) ? fallback : strbuf_text(&value);
}

void modulefile_read_lua(struct modulefile *module, const char *text)
{
	struct parser parser = { module, text };

	while (*parser.at && !module->is_past_limit)
		read_list(&parser, (struct strlist){ 0 });
}
