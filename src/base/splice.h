/*
 * Changing a part of a text that somebody else wrote, and leaving every other byte as it is. Each
 * function returns a new text. Places are offsets in bytes.
 */
#ifndef CUDACFG_SPLICE_H
#define CUDACFG_SPLICE_H

#include "base/list.h"
#include "base/toml.h"

/* Line breaks in `insert` become those that the text uses. */
const char *splice(const char *text, size_t start, size_t end, const char *insert);

size_t line_start(const char *text, size_t at);
/* Before the line's break. */
size_t line_end(const char *text, size_t at);

/* Adds a line after the one that `at` is in. */
const char *splice_line_after(const char *text, size_t at, const char *line);
/* Removes the whole lines from the one of `start` to the one of `end`. */
const char *splice_lines_out(const char *text, size_t start, size_t end);

/* One value of a TOML text. */
struct toml_value {
	const char *document;
	enum toml_kind kind;
	const char *key;  /* NULL for an item of an array */
	const char *path; /* the keys from the top, joined by dots; an item has that of its array */
	const char *text; /* of TOML_TEXT */
	size_t key_start, start,
		end; /* a text's quotes are within; a table with a heading starts there */
	struct toml_value *parent;
	LIST_OF(toml_value_list, struct toml_value) members;
};

/* All values in the order of the text, which must have passed tree_from_toml(). */
struct toml_value_list toml_values(const char *text);

/* The first with that path; and a table's member. NULL if there is none. */
const struct toml_value *toml_value_at(const char *text, const char *path);
const struct toml_value *toml_member(const struct toml_value *table, const char *key);

/* In these, `value` is written in TOML. */
const char *toml_replace(const struct toml_value *old, const char *value);
const char *toml_remove(const struct toml_value *old);

/* Adds an item or a member, such as `a = 1`, after that one, and in the same layout. */
const char *toml_add_after(const struct toml_value *before, const char *value);

/* Sets a table's member. The second makes the table if the text lacks it. */
const char *toml_set(const struct toml_value *table, const char *key, const char *value);
const char *toml_set_in(const char *text, const char *path, const char *key, const char *value);

/* Adds lines at the end, after an empty one. */
const char *toml_append(const char *text, const char *lines);

#endif
