#include "emit/unidiff.h"

#include <stdint.h>

#include "base/list.h"
#include "base/pool.h"
#include "base/str.h"

enum {
	CONTEXT = 3,
	MAX_TABLE_CELLS = 4 << 20, /* past this, the changed part is shown as replaced whole */
};

/* Each keeps its newline, so that a missing last one is a difference. */
static struct strlist lines_of(const char *text)
{
	struct strlist lines = { 0 };

	while (*text) {
		size_t length = strcspn(text, "\n");

		length += text[length] == '\n';
		list_add(&lines, str_ndup(text, length));
		text += length;
	}
	return lines;
}

static void add_edit(struct strlist *edits, char sign, const char *line)
{
	list_add(edits, str_fmt("%c%s%s", sign, line,
	                        str_ends(line, "\n") ? "" : "\n\\ No newline at end of file\n"));
}

/* common[i * width + j] is the length of the longest common subsequence of the two tails. */
static const uint16_t *common_lengths(struct strlist before, struct strlist after)
{
	size_t width = after.count + 1;

	if ((before.count + 1) * width > MAX_TABLE_CELLS)
		return NULL;

	uint16_t *common = pool_alloc((before.count + 1) * width * sizeof(uint16_t));

	for (size_t i = before.count; i--;) {
		for (size_t j = after.count; j--;) {
			uint16_t *cell = &common[i * width + j];

			if (str_eq(before.items[i], after.items[j]))
				*cell = (uint16_t)(cell[width + 1] + 1);
			else
				*cell = cell[width] > cell[1] ? cell[width] : cell[1];
		}
	}
	return common;
}

static void add_changed_part(struct strlist *edits, struct strlist before, struct strlist after)
{
	const uint16_t *common = common_lengths(before, after);
	size_t width = after.count + 1;

	for (size_t i = 0, j = 0; i < before.count || j < after.count;) {
		if (i < before.count && j < after.count &&
		    str_eq(before.items[i], after.items[j])) {
			add_edit(edits, ' ', before.items[i++]);
			j++;
		} else if (i < before.count &&
		           (j == after.count || !common ||
		            common[(i + 1) * width + j] >= common[i * width + j + 1])) {
			add_edit(edits, '-', before.items[i++]);
		} else {
			add_edit(edits, '+', after.items[j++]);
		}
	}
}

static bool is_near_change(struct strlist edits, size_t at)
{
	for (size_t i = at < CONTEXT ? 0 : at - CONTEXT; i <= at + CONTEXT && i < edits.count; i++)
		if (edits.items[i][0] != ' ')
			return true;
	return false;
}

static void add_hunks(struct strbuf *diff, struct strlist edits)
{
	size_t old_line = 0;
	size_t new_line = 0;

	for (size_t at = 0; at < edits.count; at++, old_line++, new_line++) {
		struct strbuf hunk = { 0 };
		size_t old_count = 0;
		size_t new_count = 0;

		for (; at < edits.count && is_near_change(edits, at); at++) {
			old_count += edits.items[at][0] != '+';
			new_count += edits.items[at][0] != '-';
			strbuf_add(&hunk, edits.items[at]);
		}
		if (hunk.length)
			strbuf_addf(diff, "@@ -%zu,%zu +%zu,%zu @@\n%s", old_line + !!old_count,
			            old_count, new_line + !!new_count, new_count, hunk.data);
		old_line += old_count;
		new_line += new_count;
	}
}

const char *unified_diff(const char *old, const char *new, const char *old_name,
                         const char *new_name)
{
	struct strlist before = lines_of(old);
	struct strlist after = lines_of(new);
	struct strlist edits = { 0 };
	struct strbuf diff = { 0 };

	if (str_eq(old, new))
		return "";
	while (before.count && after.count && str_eq(*before.items, *after.items)) {
		add_edit(&edits, ' ', *before.items);
		before = (struct strlist){ before.items + 1, before.count - 1 };
		after = (struct strlist){ after.items + 1, after.count - 1 };
	}
	add_changed_part(&edits, before, after);
	strbuf_addf(&diff, "--- %s\n+++ %s\n", old_name, new_name);
	add_hunks(&diff, edits);
	return strbuf_text(&diff);
}
