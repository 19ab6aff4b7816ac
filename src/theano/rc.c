#include "theano/rc.h"

#include "base/bounds.h"
#include "base/pool.h"

#define SPACES " \t\v\f\x1c\x1d\x1e\x1f"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Python 3 counts a no-break space as a space, and text pasted from the web has them. */
static size_t leading_space(const struct rc *rc, const char *text, size_t *characters)
{
	const char *at = text;

	for (*characters = 0;; ++*characters) {
		if (*at && strchr(SPACES, *at))
			at++;
		else if (!rc->python2 && str_starts(at, NO_BREAK_SPACE))
			at += strlen(NO_BREAK_SPACE);
		else
			return (size_t)(at - text);
	}
}

/* Strips a copy of some text in place. */
static const char *stripped(const struct rc *rc, char *copy)
{
	size_t characters;

	copy += leading_space(rc, copy, &characters);
	for (char *end = copy + strlen(copy); end > copy; *end = '\0') {
		if (strchr(SPACES, end[-1]))
			end--;
		else if (!rc->python2 && end - copy >= 2 && str_eq(end - 2, NO_BREAK_SPACE))
			end -= 2;
		else
			break;
	}
	return copy;
}

struct reading {
	const char *section;
	const char *key; /* that a deeper line would continue */
	size_t depth;
};

/* Every edit reads all lines again. A line keeps the name that it has, since none is freed. */
static const char *key_of(const struct rc *rc, const struct rc_line *line, const char *section)
{
	if (line->kind == RC_KEY && str_eq(line->section, section))
		return line->key;
	return str_fmt("%s.%s", section,
	               str_lower(stripped(rc, str_until(line->text + line->indent, "=:"))));
}

static enum rc_kind read_statement(const struct rc *rc, struct rc_line *line,
                                   struct reading *reading)
{
	const char *body = line->text + line->indent;
	const char *bracket = body[0] == '[' ? strchr(body, ']') : NULL;
	size_t name_length = strcspn(body, "=:");
	size_t characters;

	if (rc->python2 && line->indent)
		return RC_BAD;
	if (bracket && bracket - body - 1 > MAX_RC_SECTION)
		return RC_BAD;
	if (bracket && bracket > body + 1) {
		reading->section =
			line->kind == RC_SECTION ? line->section : str_until(body + 1, "]");
		reading->key = NULL;
		return RC_SECTION;
	}
	if (!reading->section || !name_length || !body[name_length])
		return RC_BAD;
	reading->key = key_of(rc, line, reading->section);
	line->value_at = line->indent + name_length + 1;
	line->value_at += leading_space(rc, line->text + line->value_at, &characters);
	return RC_KEY;
}

static enum rc_kind read_line(const struct rc *rc, struct rc_line *line, struct reading *reading)
{
	size_t depth;

	line->indent = leading_space(rc, line->text, &depth);

	char first = line->text[line->indent];

	if (!first)
		return RC_BLANK;
	if (first == '#' || first == ';' ||
	    (rc->python2 && str_matches(line->text, "[Rr][Ee][Mm]|[Rr][Ee][Mm][ \t]*")))
		return RC_COMMENT;
	if (reading->key && depth > reading->depth)
		return RC_CONTINUATION;
	reading->depth = depth;
	return read_statement(rc, line, reading);
}

static void classify(struct rc *rc)
{
	struct reading reading = { 0 };

	for_each (struct rc_line, line, rc->lines) {
		line->kind = read_line(rc, line, &reading);
		line->section = reading.section;
		line->key =
			line->kind == RC_KEY || line->kind == RC_CONTINUATION ? reading.key : NULL;
	}
}

struct rc *rc_parse(const char *text, const char *path, bool python2)
{
	struct rc *rc = MAKE(struct rc, .path = path, .ending = "\n", .python2 = python2);

	while (*text) {
		size_t length = strcspn(text, "\r\n");
		const char *ending = str_starts(text + length, "\r\n")
		                             ? "\r\n"
		                             : str_ndup(text + length, text[length] != '\0');
		struct rc_line *line = MAKE(struct rc_line, .text = str_ndup(text, length),
		                            .ending = ending, .number = rc->lines.count + 1);

		list_add(&rc->lines, line);
		if (line->number == 1 && *ending)
			rc->ending = ending;
		text += length + strlen(ending);
	}
	classify(rc);
	return rc;
}

const char *rc_render(const struct rc *rc)
{
	struct strbuf text = { 0 };

	for (size_t i = 0; i < rc->lines.count; i++) {
		const struct rc_line *line = rc->lines.items[i];

		strbuf_add(&text, line->text);
		strbuf_add(&text,
		           *line->ending || i + 1 == rc->lines.count ? line->ending : rc->ending);
	}
	return strbuf_text(&text);
}

static size_t index_of(const struct rc *rc, const struct rc_line *line)
{
	size_t i = 0;

	while (i < rc->lines.count && rc->lines.items[i] != line)
		i++;
	return i;
}

/* The index after a key's last continuation line. */
static size_t end_of_key(const struct rc *rc, size_t start)
{
	size_t end = start + 1;

	for (size_t i = end; i < rc->lines.count && rc->lines.items[start]->kind == RC_KEY; i++) {
		enum rc_kind kind = rc->lines.items[i]->kind;

		if (kind == RC_CONTINUATION)
			end = i + 1;
		else if (kind != RC_BLANK && kind != RC_COMMENT)
			break;
	}
	return end;
}

/* Replaces the lines from `start` up to `end`, in place: a repair takes hundreds of these. */
static void splice(struct rc *rc, size_t start, size_t end, struct rc_lines replacement)
{
	struct rc_lines *lines = &rc->lines;
	size_t rest = lines->count - end;
	size_t count = start + replacement.count + rest;

	for_each (struct rc_line, line, replacement)
		if (lines->count < count)
			list_add(lines, line);
	if (!lines->items)
		return;
	memmove(lines->items + start + replacement.count, lines->items + end,
	        rest * sizeof(struct rc_line *));
	for_each (struct rc_line, line, replacement)
		lines->items[start++] = line;
	while (lines->count > count)
		lines->items[--lines->count] = NULL;
	classify(rc);
}

static void insert(struct rc *rc, size_t at, struct strlist texts)
{
	struct rc_lines lines = { 0 };

	for_each (const char, text, texts)
		list_add(&lines, MAKE(struct rc_line, .text = text, .ending = rc->ending));
	splice(rc, at, at, lines);
}

/* "conv.algo" under [dnn] is not "algo" under [dnn.conv]. */
static bool is_line_of(const struct rc_line *line, const char *key)
{
	return str_eq(line->key, key) && strrchr(key, '.') == key + strlen(line->section);
}

struct rc_line *rc_find(const struct rc *rc, const char *key)
{
	struct rc_line *found = NULL;

	for_each (struct rc_line, line, rc->lines)
		if (line->kind == RC_KEY && is_line_of(line, key))
			found = line;
	return found;
}

const char *rc_value(const struct rc *rc, const struct rc_line *line)
{
	const char *first = stripped(rc, str_dup(line->text + line->value_at));
	const char *comment = rc->python2 ? strchr(first, ';') : NULL;
	struct strlist parts = { 0 };
	size_t start = index_of(rc, line);
	size_t end = end_of_key(rc, start);

	if (comment && comment > first && strchr(SPACES, comment[-1]))
		first = stripped(rc, str_until(first, ";"));
	list_add(&parts, first);
	for (size_t i = start + 1; i < end; i++)
		if (rc->lines.items[i]->kind != RC_COMMENT)
			list_add(&parts, stripped(rc, str_dup(rc->lines.items[i]->text)));
	return strlist_join(parts, "\n");
}

static struct rc_line *find_section(const struct rc *rc, const char *name)
{
	for_each (struct rc_line, line, rc->lines)
		if (line->kind == RC_SECTION && str_eq(line->section, name))
			return line;
	return NULL;
}

const char *rc_get(const struct rc *rc, const char *key)
{
	const char *option = strrchr(key, '.');
	const struct rc_line *line = rc_find(rc, key);

	if (!line && find_section(rc, str_ndup(key, (size_t)(option - key))))
		line = rc_find(rc, str_fmt("DEFAULT%s", option));
	return line ? str_replace(rc_value(rc, line), "%%", "%") : NULL;
}

/* The comments among the lines from `start` up to `end`, which outlive the value around them. */
static struct rc_lines comments_among(const struct rc *rc, size_t start, size_t end)
{
	struct rc_lines comments = { 0 };

	for (size_t i = start; i < end; i++)
		if (rc->lines.items[i]->kind == RC_COMMENT)
			list_add(&comments, rc->lines.items[i]);
	return comments;
}

void rc_remove(struct rc *rc, const struct rc_line *line)
{
	size_t start = index_of(rc, line);
	size_t end = end_of_key(rc, start);

	splice(rc, start, end, comments_among(rc, start + 1, end));
}

void rc_unset(struct rc *rc, const char *key)
{
	struct rc_lines kept = { 0 };

	for_each (struct rc_line, line, rc->lines)
		if (!is_line_of(line, key))
			list_add(&kept, line);
	splice(rc, 0, rc->lines.count, kept);
}

void rc_remove_comments(struct rc *rc, const char *prefix)
{
	struct rc_lines kept = { 0 };

	for_each (struct rc_line, line, rc->lines)
		if (line->kind != RC_COMMENT || !str_starts(line->text + line->indent, prefix))
			list_add(&kept, line);
	rc->lines = kept;
}

void rc_insert_before(struct rc *rc, const struct rc_line *line, const char *text)
{
	insert(rc, index_of(rc, line), STRLIST(text));
}

bool rc_lift_comment(struct rc *rc, struct rc_line *line)
{
	for (const char *at = line->text + line->value_at; *at; at++) {
		if ((*at != ';' && *at != '#') || !strchr(SPACES, at[-1]))
			continue;

		const char *before = stripped(rc, str_ndup(line->text, (size_t)(at - line->text)));

		line->text = str_fmt("%.*s%s", (int)line->indent, line->text, before);
		/* On a line of its own, it must not pass for one of our marks. */
		rc_insert_before(rc, line, str_starts(at, "# cudacfg ") ? str_fmt("#%s", at) : at);
		return true;
	}
	return false;
}

/* The index after a section's last value. */
static size_t end_of_section(const struct rc *rc, const struct rc_line *header)
{
	size_t end = index_of(rc, header) + 1;

	for (size_t i = end; i < rc->lines.count && rc->lines.items[i]->kind != RC_SECTION; i++)
		if (rc->lines.items[i]->key)
			end = i + 1;
	return end;
}

/* A new key is indented like the section's last, or the next header, so it joins no value. */
static const char *indent_for_key(const struct rc *rc, const struct rc_line *header)
{
	const struct rc_line *model = NULL;
	size_t i = index_of(rc, header) + 1;

	for (; i < rc->lines.count && rc->lines.items[i]->kind != RC_SECTION; i++)
		if (rc->lines.items[i]->kind == RC_KEY)
			model = rc->lines.items[i];
	if (!model && i < rc->lines.count)
		model = rc->lines.items[i];
	return model ? str_ndup(model->text, model->indent) : "";
}

static void add_key(struct rc *rc, const char *section, const char *assignment)
{
	const struct rc_line *header = find_section(rc, section);
	size_t count = rc->lines.count;
	bool needs_gap = count && rc->lines.items[count - 1]->kind != RC_BLANK;

	if (header)
		insert(rc, end_of_section(rc, header),
		       STRLIST(str_fmt("%s%s", indent_for_key(rc, header), assignment)));
	else
		insert(rc, count,
		       STRLIST(needs_gap ? "" : NULL, str_fmt("[%s]", section), assignment));
}

/* To Python 2, an indented comment is more of the value above it. */
static void detach_comments(struct rc *rc, const struct rc_line *line)
{
	for (size_t i = index_of(rc, line) + 1; rc->python2 && i < rc->lines.count; i++) {
		struct rc_line *next = rc->lines.items[i];

		if (next->kind != RC_COMMENT && next->kind != RC_BLANK)
			break;
		if (next->kind == RC_COMMENT)
			next->text += next->indent;
		next->indent = 0;
	}
}

void rc_set(struct rc *rc, const char *key, const char *value)
{
	const char *option = strrchr(key, '.') + 1;
	const char *section = str_ndup(key, (size_t)(option - key) - 1);
	const char *name = str_fmt("%s.%s", section, str_lower(option));
	struct rc_line *line = rc_find(rc, name);

	if (!line) {
		add_key(rc, section, str_fmt("%s = %s", option, value));
	} else if (!str_eq(rc_value(rc, line), value)) {
		rc_lift_comment(rc, line);

		size_t start = index_of(rc, line) + 1;
		size_t end = end_of_key(rc, start - 1);
		bool is_bare = !line->text[line->value_at] && str_matches(line->text, "* [=:]");

		line->text = str_fmt("%.*s%s%s", (int)line->value_at, line->text,
		                     is_bare ? " " : "", value);
		splice(rc, start, end, comments_among(rc, start, end));
	}
	detach_comments(rc, rc_find(rc, name));
}

/* Keys and headers move to the margin, so that no move makes one the continuation of another. */
static void align_at_margin(struct rc *rc)
{
	for_each (struct rc_line, line, rc->lines)
		if (line->kind == RC_KEY || line->kind == RC_SECTION)
			line->text += line->indent;
}

void rc_join_sections(struct rc *rc, const struct rc_line *first, const struct rc_line *repeat)
{
	size_t start = index_of(rc, repeat);
	size_t end = end_of_section(rc, repeat);
	const char *remark = str_trim(strchr(repeat->text, ']') + 1);
	struct rc_lines moved = { 0 };

	for (size_t i = start + 1; i < end; i++)
		list_add(&moved, rc->lines.items[i]);
	align_at_margin(rc);
	splice(rc, start, end, (struct rc_lines){ 0 });

	size_t at = end_of_section(rc, first);

	splice(rc, at, at, moved);
	if (*remark)
		insert(rc, at, STRLIST(strchr("#;", *remark) ? remark : str_fmt("# %s", remark)));
}
