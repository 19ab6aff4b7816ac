#include "base/splice.h"

#include "base/pool.h"
#include "base/str.h"

const char *splice(const char *text, size_t start, size_t end, const char *insert)
{
	return str_fmt("%.*s%s%s", (int)start, text,
	               str_has(text, "\r\n") ? str_replace(insert, "\n", "\r\n") : insert,
	               text + end);
}

size_t line_start(const char *text, size_t at)
{
	while (at && !strchr("\r\n", text[at - 1]))
		at--;
	return at;
}

size_t line_end(const char *text, size_t at)
{
	return at + strcspn(text + at, "\r\n");
}

const char *splice_line_after(const char *text, size_t at, const char *line)
{
	return splice(text, line_end(text, at), line_end(text, at), str_fmt("\n%s", line));
}

const char *splice_lines_out(const char *text, size_t start, size_t end)
{
	end = line_end(text, end);
	end += str_starts(text + end, "\r\n") ? 2 : strnlen(text + end, 1);
	return splice(text, line_start(text, start), end, "");
}

struct walk {
	struct toml_value value;
	const size_t *lines; /* where each starts */
	struct toml_value_list *all;
};

static size_t offset_of(const struct walk *walk, struct toml_position position)
{
	return position.line ? walk->lines[position.line - 1] + position.column - 1 : 0;
}

static void *visit(void *parent, const struct toml_node *node)
{
	struct walk *above = parent;
	struct walk *walk = COPY(above);
	const char *path = above->value.path;

	walk->value = (struct toml_value){
		above->value.document,
		node->kind,
		node->key ? str_dup(node->key) : NULL,
		node->key ? str_fmt("%s%s%s", path, *path ? "." : "", node->key) : path,
		node->text ? str_dup(node->text) : NULL,
		offset_of(walk, node->key_begin),
		offset_of(walk, node->begin),
		offset_of(walk, node->end),
		.parent = &above->value
	};
	list_add(&above->value.members, &walk->value);
	list_add(walk->all, &walk->value);
	return walk;
}

static int by_start(const void *a, const void *b)
{
	size_t first = (*(const struct toml_value *const *)a)->start;
	size_t second = (*(const struct toml_value *const *)b)->start;

	return (first > second) - (first < second);
}

/* toml++ counts columns in characters, so it gets a copy in which each byte is one. */
struct toml_value_list toml_values(const char *text)
{
	char *plain = str_dup(text);
	size_t *lines = pool_alloc((strlist_fields(text, "\n").count + 2) * sizeof(size_t));
	struct toml_value_list all = { 0 };
	size_t count = 1;

	for (char *at = plain; *at; at++) {
		if ((unsigned char)*at >= 0x80)
			*at = 'x';
		if (*at == '\n')
			lines[count++] = (size_t)(at + 1 - plain);
	}
	toml_walk(plain, visit, MAKE(struct walk, { text, .path = "" }, lines, &all));
	list_sort(&all, by_start);
	for_each (struct toml_value, value, all)
		list_sort(&value->members, by_start);
	return all;
}

const struct toml_value *toml_value_at(const char *text, const char *path)
{
	for_each (struct toml_value, value, toml_values(text))
		if (value->key && str_eq(value->path, path))
			return value;
	return NULL;
}

const struct toml_value *toml_member(const struct toml_value *table, const char *key)
{
	for_each (struct toml_value, member, table->members)
		if (str_eq(member->key, key))
			return member;
	return NULL;
}

const char *toml_replace(const struct toml_value *old, const char *value)
{
	return splice(old->document, old->start, old->end, value);
}

/* Whether it is a table with a heading, or an array of those. */
static bool is_section(const struct toml_value *value)
{
	if (value->kind == TOML_ARRAY)
		return value->members.count && is_section(value->members.items[0]);
	return value->kind == TOML_TABLE && value->document[value->start] == '[';
}

/* The last that stands below the table's own heading, or in its braces; or NULL. */
static const struct toml_value *last_member(const struct toml_value *table)
{
	const struct toml_value *last = NULL;

	for_each (struct toml_value, member, table->members) {
		bool is_dotted =
			member->kind == TOML_TABLE && member->document[member->start] != '{';

		if (!is_section(member))
			last = is_dotted && last_member(member) ? last_member(member) : member;
	}
	return last;
}

static const char *indent_of(const struct toml_value *value)
{
	size_t start = line_start(value->document, value->key_start);

	return str_ndup(value->document + start, strspn(value->document + start, " \t#"));
}

/* Whether only a comma and a comment share its lines. */
static bool stands_alone(const struct toml_value *value)
{
	const char *rest = value->document + value->end;

	return line_start(value->document, value->key_start) + strlen(indent_of(value)) ==
	               value->key_start &&
	       strchr("#\r\n", rest[strspn(rest, " \t,")]);
}

static bool is_in_brackets(const struct toml_value *value)
{
	return !value->key || value->document[value->parent->start] == '{';
}

const char *toml_remove(const struct toml_value *old)
{
	const char *text = old->document;
	size_t start = old->key_start;
	size_t end = old->end + strspn(text + old->end, " \t");

	if (is_section(old))
		return splice_lines_out(text, old->start,
		                        last_member(old) ? last_member(old)->end : old->start);
	if (stands_alone(old) || !is_in_brackets(old))
		return splice_lines_out(text, start, old->end);
	if (text[end] == ',')
		return splice(text, start, end + 1 + strspn(text + end + 1, " \t"), "");
	while (old != old->parent->members.items[0] && strchr(" \t,", text[start - 1]))
		start--;
	return splice(text, start, old->end, "");
}

const char *toml_add_after(const struct toml_value *before, const char *value)
{
	const char *text = before->document;
	size_t end = before->end;
	bool has_comma = text[end + strspn(text + end, " \t")] == ',';

	if (is_in_brackets(before) && !stands_alone(before))
		return splice(text, end, end, str_fmt(", %s", value));
	text = splice_line_after(text, end,
	                         str_fmt("%s%s%s", indent_of(before), value, has_comma ? "," : ""));
	return is_in_brackets(before) && !has_comma ? splice(text, end, end, ",") : text;
}

const char *toml_set(const struct toml_value *table, const char *key, const char *value)
{
	const char *member = str_fmt("%s = %s", key, value);

	if (toml_member(table, key))
		return toml_replace(toml_member(table, key), value);
	if (last_member(table))
		return toml_add_after(last_member(table), member);
	return is_section(table) ? splice_line_after(table->document, table->start, member)
	                         : toml_replace(table, str_fmt("{ %s }", member));
}

const char *toml_append(const char *text, const char *lines)
{
	const char *gap = !*text || str_matches(text, "*\n\n|*\n\r\n") ? ""
	                  : str_ends(text, "\n")                       ? "\n"
	                                                               : "\n\n";

	return splice(text, strlen(text), strlen(text), str_fmt("%s%s\n", gap, lines));
}

/* A table that only the headings of others imply has no place for a member yet. */
const char *toml_set_in(const char *text, const char *path, const char *key, const char *value)
{
	const struct toml_value *table = toml_value_at(text, path);
	const char *heading =
		table ? str_replace(str_until(text + table->start, "]\r\n"), " ", "") : NULL;

	if (table && (*heading == '{' || str_eq(heading + 1, path) || last_member(table)))
		return toml_set(table, key, value);
	return toml_append(text, str_fmt("[%s]\n%s = %s", path, key, value));
}
