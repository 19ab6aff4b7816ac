#include "cli/layout.h"

#include <stdint.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "report/redact.h"

enum {
	NARROWEST = 40,
	USUAL_WIDTH = 80,
	WIDEST_PROSE = 100,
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
	return text;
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

/* How the lines of one paragraph are broken. */
struct breaks {
	size_t room;
	const char *line_end, *line_start; /* before each break, and after it */
};

static void say_words(FILE *stream, struct strlist words, size_t at, struct breaks breaks)
{
	size_t room = breaks.room - strlen(breaks.line_end);
	struct strbuf text = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		size_t width = width_of(words.items[i]);

		if (i && at + 1 + width > room) {
			strbuf_addf(&text, "%s\n%s", breaks.line_end, breaks.line_start);
			at = strlen(breaks.line_start);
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

/* A command between backticks counts as one word, so that it can be copied. */
static struct strlist prose_words(const char *text)
{
	struct strlist words = { 0 };
	const char *start = text;

	for (const char *at = text; *at; at++) {
		if (*at == '`' && strchr(at + 1, '`')) {
			at = strchr(at + 1, '`');
		} else if (*at == ' ') {
			list_add(&words, str_ndup(start, (size_t)(at - start)));
			start = at + 1;
		}
	}
	list_add(&words, start);
	return words;
}

/* Secrets are masked first, since a line break inside one would hide it from the mask. */
static void say_prose(FILE *stream, size_t at, const char *line_start, const char *text)
{
	size_t room = columns_of(stream) < WIDEST_PROSE ? columns_of(stream) : WIDEST_PROSE;

	say_words(stream, prose_words(redacted(text)), at, (struct breaks){ room, "", line_start });
}

static const char *spaces(size_t count)
{
	return str_fmt("%*s", (int)count, "");
}

void say_wrapped(FILE *stream, size_t at, size_t indent, const char *text)
{
	say_prose(stream, at, spaces(indent), shortened(stream, text));
}

void say_indented(FILE *stream, size_t indent, const char *text)
{
	say(stream, "%s", spaces(indent));
	say_wrapped(stream, indent, indent + 2, text);
}

static const struct {
	const char *name;
	enum style style;
} labels[] = {
	[LABEL_FAILED] = { "failed", STYLE_BAD },
	[LABEL_UNSURE] = { "unsure", STYLE_WARNING },
	[LABEL_OK] = { "ok", STYLE_GOOD },
	[LABEL_ERROR] = { "error", STYLE_BAD },
	[LABEL_WARNING] = { "warning", STYLE_WARNING },
	[LABEL_NOT_CHECKED] = { "not checked", STYLE_WARNING },
	[LABEL_NOTE] = { "note", STYLE_BOLD },
	[LABEL_HELP] = { "help", STYLE_BOLD },
};

const char *label_name(enum label label)
{
	return labels[label].name;
}

void say_labelled(FILE *stream, enum label label, const char *text)
{
	say_in(stream, labels[label].style, "%s: ", labels[label].name);
	say_wrapped(stream, strlen(labels[label].name) + 2, 2, text);
}

void say_comment(FILE *stream, size_t indent, const char *text)
{
	const char *start = str_fmt("%s# ", spaces(indent));

	say(stream, "%s", start);
	say_prose(stream, strlen(start), start, text);
}

void remark(const char *format, ...)
{
	static const char speaker[] = "cudacfg: ";
	va_list arguments;

	fflush(stdout);
	va_start(arguments, format);
	say_prose(stderr, 0, str_fmt("%s  ", speaker),
	          str_fmt("%s%s", speaker, str_vfmt(format, arguments)));
	va_end(arguments);
}

void sign_off(const char *outcome)
{
	if (is_terminal(stderr))
		return;
	fputc('\n', stderr);
	remark("%s", outcome);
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
	say_words(stream, quoted_words(redacted(shell_printable(command))), indent,
	          (struct breaks){ columns_of(stream), " \\", spaces(indent + 4) });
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
			row->items[i] = redacted(shortened(stream, row->items[i]));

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
