/* What the text around a message tells: the compiler's command, the package and the log level. */
#include "explain/clue.h"

#define PACKAGES "-packages/"

enum {
	LONGEST_PATH = 300
};

static struct echoed_command parse_command(const char *text)
{
	struct strlist words = strlist_split(text, " ,'\"[]()");
	struct echoed_command command = { 0 };

	for (size_t i = 0; i < words.count; i++) {
		const char *word = text_printable(words.items[i]);
		const char *rpath =
			str_eq(word, "-rpath") ? words.items[i + 1] : str_skip(word, "-rpath=");

		if (str_starts(word, "-I/"))
			strlist_add_new(&command.include_dirs, word + 2);
		if (str_starts(word, "-L/"))
			strlist_add_new(&command.lib_dirs, word + 2);
		if (str_starts(rpath, "/"))
			strlist_add_new(&command.rpaths, text_printable(rpath));
	}
	return command;
}

static bool line_has_flags(const struct logtext *log, const struct line_mark *line)
{
	size_t length = logtext_line_end(log, line) - line->offset;

	for_each (const char, flag, STRLIST("-I/", "-L/", "-rpath"))
		if (memmem(log->text + line->offset, length, flag, strlen(flag)))
			return true;
	return false;
}

/* Make echoes the command before the error; a Python tool may add it after "for cmd". */
static struct echoed_command command_near(const struct logtext *log, size_t at)
{
	size_t limit = at < LOG_CONTEXT ? 0 : at - LOG_CONTEXT;
	const char *after = str_ndup(
		log->text + at, log->length - at < LOG_CONTEXT ? log->length - at : LOG_CONTEXT);
	const struct line_mark *last = logtext_line_at(log, at);

	if (str_has(after, "for cmd"))
		return parse_command(str_after(after, "for cmd"));
	while (last > log->marks && last->offset > limit && !line_has_flags(log, last))
		last--;

	size_t start = last->offset > limit ? last->offset : limit;
	size_t end = logtext_line_end(log, last) < at ? logtext_line_end(log, last) : at;

	return parse_command(str_ndup(log->text + start, end > start ? end - start : 0));
}

/* The end of "site-packages" or "dist-packages" that is last before `end`, or NULL. */
static const char *last_site_dir(const char *start, const char *end)
{
	for (const char *at = end; at-- > start;)
		if (*at == '-' && str_starts(at, PACKAGES))
			return at + strlen(PACKAGES) - 1;
	return NULL;
}

static const char *path_ending_at(const char *start, const char *end)
{
	const char *first = end;

	while (first > start && !strchr(" '\"(=:", first[-1]))
		first--;
	first += str_starts(first, "-I") || str_starts(first, "-L") ? 2 : 0;
	return *first == '/' ? text_printable(str_ndup(first, (size_t)(end - first))) : NULL;
}

/* The package that the message names by a path, or else that of the traceback's last frame. */
static void read_origin(struct clue *clue, const struct logtext *log, size_t at)
{
	const char *start = log->text + (at < LOG_CONTEXT ? 0 : at - LOG_CONTEXT);
	size_t line_end = logtext_line_end(log, logtext_line_at(log, at));
	const char *slash =
		log->text + (line_end < at + LONGEST_PATH ? line_end : at + LONGEST_PATH);

	while ((slash = last_site_dir(start, slash))) {
		const char *path = str_ndup(slash + 1, strnlen(slash + 1, LONGEST_PATH));
		size_t length = strspn(str_lower(path), "abcdefghijklmnopqrstuvwxyz0123456789_");

		clue->site_dir = str_or(clue->site_dir, path_ending_at(start, slash));
		if (length && !is_relay(path)) {
			if (!clue_fact(clue, "package"))
				clue_set_fact(clue, "package", str_ndup(path, length));
			return;
		}
		slash -= strlen(PACKAGES) - 1;
	}
}

/* NCCL calls its failures warnings. */
static bool is_warning(const struct logtext *log, size_t at)
{
	size_t line = logtext_line_at(log, at)->offset;
	size_t start = at - line < LONGEST_PATH ? line : at - LONGEST_PATH;
	const char *before = str_ndup(log->text + start, at - start);

	return !str_has(before, "NCCL WARN") &&
	       str_matches(before,
	                   "*Warning:*|*WARN*|*INFO*|[WI] *|[WI][0-9][0-9][0-9][0-9] *|*: [WI] *");
}

void clue_read_surroundings(struct clue *clue, const struct logtext *log, size_t at)
{
	read_origin(clue, log, at);
	clue->is_warning = is_warning(log, at);
	if (clue->signature->reads_command)
		clue->command = command_near(log, at);
}
