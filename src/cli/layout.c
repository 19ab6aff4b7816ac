#include "cli/layout.h"

#include <stdint.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "report/redact.h"

enum {
	NARROWEST = 40,
	USUAL_WIDTH = 80,
	GAP = 2,            /* between columns */
	SHORTEST_PATH = 30, /* that is worth more than an optional column */
};

static const char *shortened_site;

void shorten_paths_in(const char *site_dir)
{
	shortened_site = site_dir;
}

static const char *shortened(FILE *stream, const char *text)
{
	const char *home = getenv("HOME");

	if (shortened_site)
		text = str_replace(text, str_fmt("%s/", shortened_site), "site-packages/");
	if (is_terminal(stream) && str_matches(home, "/?*[!/]")) {
		text = str_replace(str_fmt(" %s", text), str_fmt(" %s/", home), " ~/") + 1;
		text = str_replace(text, str_fmt("(%s/", home), "(~/");
	}
	return redacted(text);
}

static size_t columns_of(FILE *stream)
{
	struct winsize size = { 0 };

	if (!is_terminal(stream))
		return SIZE_MAX;
	if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return USUAL_WIDTH;
	return size.ws_col < NARROWEST ? NARROWEST : size.ws_col;
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

/* Starts in column `at`. Writes `line_end` before each break, and `line_start` after it. */
static void say_words(FILE *stream, struct strlist words, size_t at, const char *line_end,
                      const char *line_start)
{
	size_t room = columns_of(stream) - strlen(line_end);
	struct strbuf text = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		size_t width = width_of(words.items[i]);

		if (i && at + 1 + width > room) {
			strbuf_addf(&text, "%s\n%s", line_end, line_start);
			at = strlen(line_start);
		} else if (i) {
			strbuf_add_char(&text, ' ');
			at++;
		}
		strbuf_add(&text, str_replace(words.items[i], "\n", "?"));
		at += width;
	}
	strbuf_add_char(&text, '\n');
	say_lines(stream, strbuf_text(&text));
}

static const char *spaces(size_t count)
{
	return str_fmt("%*s", (int)count, "");
}

void say_wrapped(FILE *stream, size_t at, size_t indent, const char *text)
{
	say_words(stream, strlist_fields(shortened(stream, text), " "), at, "", spaces(indent));
}

void say_comment(FILE *stream, size_t indent, const char *text)
{
	const char *start = str_fmt("%s# ", spaces(indent));

	say(stream, "%s", start);
	say_words(stream, strlist_fields(text, " "), strlen(start), "", start);
}

/* Splits at the spaces that stand outside quotes, and leaves the words as they are. */
static struct strlist quoted_words(const char *command)
{
	struct strlist words = { 0 };
	const char *start = command;
	char quote = '\0';

	for (const char *at = command; *at; at++) {
		if (*at == quote) {
			quote = '\0';
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else if (!quote && *at == '\\' && at[1]) {
			at++;
		} else if (!quote && *at == ' ') {
			list_add(&words, str_ndup(start, (size_t)(at - start)));
			start = at + 1;
		}
	}
	list_add(&words, start);
	return words;
}

void say_command(FILE *stream, size_t indent, const char *command)
{
	say(stream, "%s", spaces(indent));
	say_words(stream, quoted_words(shell_printable(command)), indent, " \\",
	          spaces(indent + 4));
}

void table_add(struct table *table, struct strlist cells)
{
	list_add(table, COPY(&cells));
}

static const char *last_characters(const char *text, size_t room)
{
	if (width_of(text) <= room)
		return text;
	while (*text && (width_of(text) + strlen("...") > room || (*text & 0xc0) == 0x80))
		text++;
	return str_fmt("...%s", text);
}

/* The column in which the last one starts. A width of 0 marks a column that is left out. */
static size_t start_of_last(const size_t *widths, size_t count)
{
	size_t start = 0;

	for (size_t i = 0; i + 1 < count; i++)
		start += widths[i] ? widths[i] + GAP : 0;
	return start;
}

/* Whether too little room is left for the last column. */
static bool is_cramped(const size_t *widths, size_t count, size_t room)
{
	size_t last = widths[count - 1];

	return start_of_last(widths, count) + (last < SHORTEST_PATH ? last : SHORTEST_PATH) > room;
}

static size_t *fit_columns(struct table table, struct strlist optional, size_t room)
{
	struct strlist heading = *table.items[0];
	size_t *widths = pool_alloc(heading.count * sizeof(size_t));

	for_each (struct strlist, row, table)
		for (size_t i = 0; i < row->count; i++)
			if (width_of(row->items[i]) > widths[i])
				widths[i] = width_of(row->items[i]);
	for_each (const char, name, optional)
		for (size_t i = 0; i < heading.count; i++)
			if (str_eq(heading.items[i], name) &&
			    is_cramped(widths, heading.count, room))
				widths[i] = 0;
	return widths;
}

void table_print(FILE *stream, struct table table, struct strlist optional)
{
	for_each (struct strlist, row, table)
		for (size_t i = 0; i < row->count; i++)
			row->items[i] = shortened(stream, row->items[i]);

	size_t room = columns_of(stream);
	const size_t *widths = fit_columns(table, optional, room);
	size_t last = table.items[0]->count - 1;
	size_t start = start_of_last(widths, last + 1);

	for_each (struct strlist, row, table) {
		enum style style = row == table.items[0] ? STYLE_BOLD : STYLE_PLAIN;
		struct strbuf line = { 0 };

		for (size_t i = 0; i < last; i++)
			if (widths[i])
				strbuf_addf(&line, "%s%s", row->items[i],
				            spaces(widths[i] - width_of(row->items[i]) + GAP));
		if (is_cramped(widths, last + 1, room))
			say_in(stream, style, "%s\n%s%s", strbuf_text(&line), spaces(2 * GAP),
			       last_characters(row->items[last], room - 2 * GAP));
		else
			say_in(stream, style, "%s%s", strbuf_text(&line),
			       last_characters(row->items[last], room - start));
		fputc('\n', stream);
	}
}
