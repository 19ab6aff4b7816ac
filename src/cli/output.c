#include "cli/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "report/redact.h"

bool is_terminal(FILE *stream)
{
	static int stdout_is = -1;
	static int stderr_is = -1;
	int *answer = stream == stderr ? &stderr_is : &stdout_is;

	if (*answer < 0)
		*answer = isatty(fileno(stream));
	return *answer;
}

static bool takes_escapes(FILE *stream)
{
	return is_terminal(stream) && !str_eq(getenv("TERM"), "dumb");
}

static void print_styled(FILE *stream, enum style style, const char *text)
{
	static const char *const codes[] = { NULL, "1", "1;32", "1;33", "1;31" };
	const char *no_color = getenv("NO_COLOR");

	text = text_printable(redacted(text));
	if (codes[style] && !(no_color && *no_color) && takes_escapes(stream))
		fprintf(stream, "\033[%sm%s\033[m", codes[style], text);
	else
		fputs(text, stream);
}

/* Only the format's own line breaks stay. Without those, any that is left came from an argument. */
PRINTF_LIKE(1, 0) static const char *formatted(const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);

	char *text = str_vfmt(format, arguments);
	const char *unbroken =
		strchr(text, '\n') ? str_vfmt(str_replace(format, "\n", " "), again) : "";

	va_end(again);
	for (const char *at = unbroken; (at = strchr(at, '\n')); at++)
		text[at - unbroken] = '?';
	return text;
}

void say_lines(FILE *stream, const char *text)
{
	print_styled(stream, STYLE_PLAIN, text);
}

void say(FILE *stream, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_styled(stream, STYLE_PLAIN, formatted(format, arguments));
	va_end(arguments);
}

void say_in(FILE *stream, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_styled(stream, style, formatted(format, arguments));
	va_end(arguments);
}

void show_status(const char *text)
{
	if (!takes_escapes(stderr))
		return;
	fputs("\r\033[K", stderr);
	if (text)
		say(stderr, "%s", text);
}

void show_progress(const char *dir, size_t folders)
{
	show_status(dir ? str_fmt("searching: %zu folders, %.48s", folders, redacted(dir)) : NULL);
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
	return STATUS_ERROR;
}
