#include "cli/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/text.h"
#include "report/redact.h"

static bool is_terminal(FILE *stream)
{
	static int known[2] = { -1, -1 };
	int *answer = &known[stream == stderr];

	if (*answer < 0)
		*answer = isatty(fileno(stream)) && !str_eq(getenv("TERM"), "dumb");
	return *answer;
}

static void print_styled(FILE *stream, enum style style, const char *text)
{
	static const char *const codes[] = { NULL, "1", "1;32", "1;33", "1;31" };
	const char *no_color = getenv("NO_COLOR");

	text = text_printable(redacted(text));
	if (codes[style] && !(no_color && *no_color) && is_terminal(stream))
		fprintf(stream, "\033[%sm%s\033[m", codes[style], text);
	else
		fputs(text, stream);
}

void say(FILE *stream, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_styled(stream, STYLE_PLAIN, str_vfmt(format, arguments));
	va_end(arguments);
}

void say_in(FILE *stream, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_styled(stream, style, str_vfmt(format, arguments));
	va_end(arguments);
}

void remark(const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	va_start(arguments, format);
	say(stderr, "cudacfg: %s\n", str_vfmt(format, arguments));
	va_end(arguments);
}

void show_progress(const char *dir, size_t folders)
{
	if (!is_terminal(stderr))
		return;
	fputs("\r\033[K", stderr);
	if (dir)
		say(stderr, "searching: %zu folders, %.48s", folders, str_replace(dir, "\n", "?"));
}

void table_add(struct table *table, struct strlist cells)
{
	struct strlist *row = NEW(struct strlist);

	for_each (const char, cell, cells)
		list_add(row, str_replace(redacted(cell), "\n", "?"));
	list_add(table, row);
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

void table_print(FILE *stream, struct table table)
{
	size_t *widths = pool_alloc(table.items[0]->count * sizeof(size_t));

	for_each (struct strlist, row, table)
		for (size_t i = 0; i < row->count; i++)
			widths[i] = width_of(row->items[i]) > widths[i] ? width_of(row->items[i])
			                                                : widths[i];
	for_each (struct strlist, row, table) {
		struct strbuf line = { 0 };

		for (size_t i = 0; i < row->count; i++)
			strbuf_addf(&line, "%s%*s", row->items[i],
			            i + 1 < row->count
			                    ? (int)(widths[i] - width_of(row->items[i])) + 2
			                    : 0,
			            "");
		say_in(stream, row == table.items[0] ? STYLE_BOLD : STYLE_PLAIN, "%s",
		       strbuf_text(&line));
		fputc('\n', stream);
	}
}

void print_findings(FILE *stream, struct finding_list findings, bool in_full)
{
	static const enum style styles[] = { STYLE_BOLD, STYLE_WARNING, STYLE_BAD };

	for_each (struct finding, finding, findings) {
		say_in(stream, styles[finding->severity], "%s:", severity_name(finding->severity));
		say(stream, " %s [%s]\n", finding->message, finding->id);
		if (finding->severity == SEVERITY_NOTE && !in_full)
			continue;
		for_each (const char, line, finding->evidence)
			say(stream, "    %s\n", line);
		say_in(stream, STYLE_BOLD, "  fix:");
		say(stream, " %s\n", finding->fix);
	}
}

void print_json(json_t *members)
{
	json_t *document = json_pack("{si}", "schema", 1);

	json_object_update(document, members);
	json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	fputc('\n', stdout);
	json_decref(members);
	json_decref(document);
}

int output_finish(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	say(stderr, "cudacfg: cannot write to standard output: %s\n", strerror(errno));
	return 2;
}
