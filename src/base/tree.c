#include "base/tree.h"

#include "base/bounds.h"
#include "base/text.h"
#include "base/toml.h"

static json_t *kept;

void trees_release(void)
{
	json_array_clear(kept);
}

json_t *tree_keep(json_t *tree)
{
	kept = kept ? kept : json_array();
	json_array_append_new(kept, tree);
	return tree;
}

/* toml++ makes a table for each dot of a key, and walks those tables by recursion. */
static size_t line_with_too_many_dots(const char *text)
{
	for (size_t number = 1; *text; number++) {
		const char *end = strchrnul(text, '\n');
		size_t dots = 0;

		for (const char *at = text; end - text > MAX_TOML_DOTS && at < end; at++)
			dots += *at == '.';
		if (dots > MAX_TOML_DOTS)
			return number;
		text = end + (*end == '\n');
	}
	return 0;
}

/* toml++ 3.3 has undefined behaviour on some letters beyond ASCII, but not on their escapes. */
static const char *in_ascii(const char *text)
{
	struct strbuf escaped = { 0 };
	const char *start = text;

	for (const char *at = text; *at; at++) {
		if ((unsigned char)*at < 0x80)
			continue;

		size_t length = text_character_length(at, strnlen(at, 4));

		strbuf_add_bytes(&escaped, start, (size_t)(at - start));
		strbuf_addf(&escaped, "\\U%08lX", length ? text_code_point(at, length) : '?');
		at += length ? length - 1 : 0;
		start = at + 1;
	}
	if (start == text)
		return text;
	strbuf_add(&escaped, start);
	return strbuf_text(&escaped);
}

static const char *without_long_quotes(const char *cause)
{
	struct strlist parts = strlist_fields(cause, "'");

	for (size_t i = 1; i < parts.count; i += 2)
		parts.items[i] = strlen(parts.items[i]) > 2 ? "..." : parts.items[i];
	return strlist_join(parts, "'");
}

json_t *tree_from_toml(const char *text, const char *name, struct error *error)
{
	struct toml_failure failure = { .line = line_with_too_many_dots(text) };
	json_t *tree = failure.line ? NULL : toml_to_json(in_ascii(text), &failure);

	if (!tree && !*failure.cause)
		fail(error, "%s:%zu: the line has more than the limit of %d dots", name,
		     failure.line, MAX_TOML_DOTS);
	else if (!tree)
		fail(error, "%s:%zu: not valid TOML: %s", name, failure.line,
		     without_long_quotes(failure.cause));
	return tree_keep(tree);
}

json_t *tree_from_ini(const char *text)
{
	json_t *tree = tree_keep(json_object());
	json_t *section = NULL;
	struct strbuf value = { 0 };
	const char *key = NULL;

	/* The section at the end stores the last value. */
	for_each (const char, line, strlist_split(str_fmt("%s\n[]", text_valid(text)), "\r\n")) {
		const char *content = str_trim(line);
		const char *rest = content + strcspn(content, "=:");

		if (!*content || strchr("#;", *content))
			continue;
		if (key && strchr(" \t", *line)) {
			strbuf_addf(&value, "\n%s", content);
			continue;
		}
		if (key)
			json_object_set_new(section, key, json_string(strbuf_text(&value)));
		key = NULL;
		if (*content == '[') {
			json_object_set_new(tree, str_until(content + 1, "]"),
			                    section = json_object());
		} else if (*rest) {
			key = str_replace(str_lower(str_trim(str_until(content, "=:"))), "_", "-");
			value = (struct strbuf){ 0 };
			strbuf_add(&value, str_trim(rest + 1));
		}
	}
	return tree;
}

json_t *tree_from_json(const char *text)
{
	return text ? tree_keep(json_loads(text, JSON_DISABLE_EOF_CHECK, NULL)) : NULL;
}

json_t *tree_at(const json_t *tree, const char *path)
{
	for (const char *dot; tree && (dot = strchr(path, '.')); path = dot + 1)
		tree = json_object_get(tree, str_until(path, "."));
	return *path ? json_object_get(tree, path) : (json_t *)tree;
}

const char *tree_text(const json_t *tree, const char *path)
{
	return json_string_value(tree_at(tree, path));
}

struct tree_list tree_items(const json_t *tree, const char *path)
{
	json_t *value = tree_at(tree, path);
	struct tree_list items = { 0 };

	for (size_t i = 0; i < json_array_size(value); i++)
		list_add(&items, json_array_get(value, i));
	if (value && !json_is_array(value))
		list_add(&items, value);
	return items;
}

struct strlist tree_texts(const json_t *tree, const char *path)
{
	struct strlist texts = { 0 };

	for_each (json_t, item, tree_items(tree, path))
		strlist_add(&texts, json_string_value(item));
	return texts;
}

struct strlist tree_keys(const json_t *tree, const char *path)
{
	json_t *object = tree_at(tree, path);
	struct strlist keys = { 0 };

	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
		list_add(&keys, json_object_iter_key(at));
	return keys;
}

const char *toml_quote(const char *text)
{
	const char *plain = str_replace(text_printable(text), "\n", " ");

	return str_fmt("\"%s\"", str_replace(str_replace(plain, "\\", "\\\\"), "\"", "\\\""));
}

const char *toml_array(struct strlist texts)
{
	struct strlist quoted = { 0 };

	for_each (const char, text, texts)
		list_add(&quoted, toml_quote(text));
	return str_fmt("[%s]", strlist_join(quoted, ", "));
}
