/* What the text around a message tells: its line, the compiler's command, the package and the log
 * level. */
#include "explain/clue.h"

#include "base/pool.h"
#include "base/secrets.h"

#define PACKAGES "-packages/"
#define TRACEBACK "Traceback (most recent"

enum {
	SHOWN_AROUND = 120,
	LONGEST_PATH = 300,
	LONGEST_RELAY = 40, /* of the patterns in data/signatures.cfg */
};

/* The line or lines of the match, cut down where a line is very long. */
static const char *shown_text(const struct logtext *log, struct extent match)
{
	size_t line = logtext_line_at(log, match.start)->offset;
	size_t first = match.start > line + LOG_CONTEXT ? match.start - LOG_CONTEXT : line;
	size_t last = logtext_line_end(log, logtext_line_at(log, match.end - 1));
	size_t end = last > match.end + SHOWN_AROUND ? match.end + SHOWN_AROUND : last;

	/* Half of a secret is not recognised, so the end is cut between words, and the start later.
	 */
	while (end < last && end > match.end && log->text[end] != ' ')
		end--;

	const char *text = secrets_masked(str_ndup(log->text + first, end - first));
	size_t wanted = end - match.start + SHOWN_AROUND;
	size_t cut = strlen(text) > wanted ? strlen(text) - wanted : 0;

	return text_printable(
		str_fmt("%s%s%s", cut ? "..." : "", str_trim(text + cut), end < last ? "..." : ""));
}

struct clue *clue_at(const struct logtext *log, size_t at, struct extent match)
{
	const struct line_mark *line = logtext_line_at(log, at);

	return MAKE(struct clue, .line = line->number, .returns = line->returns,
	            .text = shown_text(log, match));
}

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

/* The package that the message names by a path, and then those of the last traceback's frames. */
static void read_origin(struct clue *clue, const struct logtext *log, size_t at)
{
	const char *start = log->text + (at < LOG_CONTEXT ? 0 : at - LOG_CONTEXT);
	size_t line_end = logtext_line_end(log, logtext_line_at(log, at));
	const char *slash =
		log->text + (line_end < at + LONGEST_PATH ? line_end : at + LONGEST_PATH);

	const char *traceback = start;

	for (const char *next = start;
	     (next = memmem(next, (size_t)(log->text + at - next), TRACEBACK, strlen(TRACEBACK)));
	     next++)
		traceback = next;
	for (; (slash = last_site_dir(start, slash)); slash -= strlen(PACKAGES) - 1) {
		const char *path = str_ndup(slash + 1, strnlen(slash + 1, LONGEST_RELAY));
		size_t length = strspn(path, ALPHANUMERICS "_");

		if (clue->packages.count && slash < traceback)
			break;

		clue->site_dir = str_or(clue->site_dir, path_ending_at(start, slash));
		if (length && !is_relay(path))
			strlist_add_new(&clue->packages, str_ndup(path, length));
	}
	if (!clue_fact(clue, "package"))
		clue_set_fact(clue, "package", strlist_first(clue->packages));
}

/* The level that stands last before the message counts. NCCL calls its failures warnings. */
bool line_is_warning(const struct logtext *log, size_t at)
{
	static struct pattern *level;
	size_t line = logtext_line_at(log, at)->offset;
	size_t length = at - line < LONGEST_PATH ? at - line : LONGEST_PATH;

	if (!level)
		level = pattern_of("(?-i)(?:[Ww]arning ?[]:]|(?<!NCCL )WARN|INFO|DEBUG|TRACE|"
		                   "level=(?:warn|info|debug)|\\[(?:[WID]:|[Ii]nfo]|[Dd]ebug])|"
		                   "^[WID](?:\\d{4})? |: [WI] )(?!.*\\bERROR\\b)");
	return pattern_find(level, log->text + at - length, length, (struct extent){ 0, length },
	                    NULL);
}

void clue_read_surroundings(struct clue *clue, const struct logtext *log, size_t at)
{
	read_origin(clue, log, at);
	clue->is_warning = line_is_warning(log, at);
	if (clue->signature && clue->signature->reads_command)
		clue->command = command_near(log, at);
}
