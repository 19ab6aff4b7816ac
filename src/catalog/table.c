#include "catalog/table.h"

#include "base/asset.h"
#include "base/pool.h"

/* What every LIST_OF looks like. */
struct any_list {
	const void **items;
	size_t count;
};

/* The blocks are chained, so that a leak checker sees them as still in use. */
static void *lasting_memory(size_t size)
{
	static void *newest;
	void **block = calloc(1, sizeof(void *) + size);

	if (!block)
		exit_out_of_memory();
	*block = newest;
	newest = block;
	return block + 1;
}

static bool read_word(const char *word, const struct column *column, void *field)
{
	switch (column->type) {
	case COLUMN_TEXT:
	case COLUMN_SPEC:
		*(const char **)field = word;
		return column->type == COLUMN_TEXT || version_spec_check(word, NULL);
	case COLUMN_VERSION:
		*(struct version *)field = version_parse(word);
		return ((struct version *)field)->count;
	case COLUMN_INT:
		*(int *)field = str_to_int(word);
		return *(int *)field >= 0;
	default:
		*(bool *)field = column->type == COLUMN_FLAG && str_eq(word, "true");
		return *(bool *)field;
	}
}

bool table_read_words(char *text, const struct column *columns, void *row, struct error *error)
{
	for (const char *word; (word = strtok_r(text, " ", &text)); columns++)
		if (!columns->key || (!str_eq(word, "-") &&
		                      !read_word(word, columns, (char *)row + columns->offset)))
			return fail(error, "has '%s' where it does not belong", word);
	return true;
}

struct parser {
	const char *at;
	char *texts;     /* where the next text is stored */
	const char *key; /* the start of the latest one, for a refusal */
	const char *problem;
};

static bool refuse(struct parser *parser, const char *problem)
{
	parser->problem = str_or(parser->problem, problem);
	return false;
}

/* Moves past spaces and comments, and past the token if that comes next. */
static bool take(struct parser *parser, const char *token)
{
	const char *at = parser->at;

	while (*at == ' ' || *at == '\t' || *at == '\n' || *at == '#')
		at = *at == '#' ? strchrnul(at, '\n') : at + 1;

	const char *after = str_skip(at, token);

	parser->at = after ? after : at;
	return after;
}

/* Neighbouring texts are joined, as in C. Returns NULL if no text comes next. */
static char *read_text(struct parser *parser)
{
	char *text = NULL;

	while (take(parser, "\"")) {
		const char *at = parser->at;
		char *end = parser->texts;

		text = text ? text : end;
		for (; *at && *at != '"'; at++) {
			if (*at == '\\' && at[1] && strchr("nt\"\\", at[1]))
				*end++ = (char)(*++at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
			else
				*end++ = *at;
		}
		parser->at = at + !!*at;
		parser->texts = end;
	}
	parser->texts += !!text;
	return text;
}

static const void *read_row(struct parser *parser, const struct column *columns, size_t size);

static const void *read_item(struct parser *parser, const struct column *column)
{
	if (column->columns && take(parser, "{")) {
		const void *row = read_row(parser, column->columns, column->row_size);

		return take(parser, "}") ? row : NULL;
	}

	char *text = read_text(parser);

	if (!text || !column->columns)
		return text;

	void *row = lasting_memory(column->row_size);

	return table_read_words(text, column->columns, row, NULL) ? row : NULL;
}

static bool read_list(struct parser *parser, const struct column *column, void *field)
{
	const char *end = take(parser, "[") ? "]" : take(parser, "(") ? ")" : NULL;
	struct any_list list = { 0 };

	if (!end)
		return false;
	do {
		const void *item = read_item(parser, column);

		if (!item)
			return false;
		list_add(&list, item);
	} while (take(parser, ","));
	list.items = memcpy(lasting_memory((list.count + 1) * sizeof(void *)), list.items,
	                    list.count * sizeof(void *));
	memcpy(field, &list, sizeof(list));
	return take(parser, end);
}

static bool read_field(struct parser *parser, const struct column *column, void *field)
{
	const char *text;
	char *end;

	switch (column->type) {
	case COLUMN_LIST:
	case COLUMN_ROWS:
		return read_list(parser, column, field);
	case COLUMN_FLAG:
		return (*(bool *)field = take(parser, "true")) || take(parser, "false");
	case COLUMN_INT:
		text = parser->at;
		*(int *)field = (int)strtol(text, &end, 10);
		return (parser->at = end) != text;
	default:
		return (text = read_text(parser)) && read_word(text, column, field);
	}
}

static bool read_member(struct parser *parser, const struct column *column, char *row)
{
	for (parser->key = parser->at; column->key; column++) {
		const char *value = str_skip(str_skip(parser->key, column->key), " = ");

		if (!value)
			continue;
		parser->at = value;
		return (read_field(parser, column, row + column->offset) && take(parser, ";")) ||
		       refuse(parser, "has a wrong value");
	}
	return refuse(parser, "is not a key of this table");
}

static const void *read_row(struct parser *parser, const struct column *columns, size_t size)
{
	char *row = lasting_memory(size);

	while (take(parser, "") && *parser->at && *parser->at != '}')
		if (!read_member(parser, columns, row))
			return NULL;
	return row;
}

const void *data_parse(const struct data_file *file, const char *text, struct error *error)
{
	struct parser parser = { text, lasting_memory(strlen(text) + 1), .key = text };
	const void *content = read_row(&parser, file->columns, file->size);

	if (content && !*parser.at)
		return content;
	fail(error, "line %zu: '%s' %s",
	     strlist_fields(str_ndup(text, (size_t)(parser.at - text)), "\n").count,
	     str_until(parser.key, " \n"), str_or(parser.problem, "is followed by a stray brace"));
	return NULL;
}

const void *data_load(struct data_file *file)
{
	struct error error;

	if (!file->content && !(file->content = data_parse(file, asset_text(file->name), &error))) {
		fprintf(stderr, "cudacfg: bug: %s, %s\n", file->name, error.message);
		abort();
	}
	return file->content;
}
