#include "explain/logtext.h"

#include <ctype.h>
#include <stdint.h>

#define DIGITS "0123456789"

enum {
	LITERAL_REACH = 250 /* how far the quotes of a string may be from a message in it */
};

const struct line_mark *logtext_line_at(const struct logtext *log, size_t offset)
{
	size_t low = 0;

	for (size_t high = log->mark_count; high - low > 1;) {
		size_t middle = (low + high) / 2;

		if (log->marks[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return &log->marks[low];
}

size_t logtext_line_end(const struct logtext *log, const struct line_mark *line)
{
	return line + 1 < log->marks + log->mark_count ? line[1].offset : log->length;
}

/* Hands over all but the last LOG_CONTEXT bytes, and keeps as many again from before them. */
static void pass_on(struct logtext *log)
{
	size_t end = log->length - LOG_CONTEXT;
	size_t dropped = end - LOG_CONTEXT;
	const struct line_mark *first = logtext_line_at(log, dropped);

	log->read(log, log->unread, end, log->context);
	log->mark_count -= (size_t)(first - log->marks);
	memmove(log->marks, first, log->mark_count * sizeof(*first));
	for (size_t i = 0; i < log->mark_count; i++)
		log->marks[i].offset -=
			log->marks[i].offset < dropped ? log->marks[i].offset : dropped;
	log->length -= dropped;
	log->dropped += dropped;
	memmove(log->text, log->text + dropped, log->length + 1);
	log->unread = LOG_CONTEXT;
}

/* The length of a terminal's escape sequence: CSI up to its letter, OSC up to its bell. */
static size_t escape_length(const char *at, size_t available)
{
	size_t length = 2;

	if (available < 2)
		return available;
	if (at[1] == '[')
		while (length < available && at[length] >= ' ' && at[length] < '@')
			length++;
	else if (at[1] == ']')
		while (length < available && at[length] != '\a' && at[length] != '\\')
			length++;
	else if (at[1] != '(')
		return length;
	return length < available ? length + 1 : length;
}

/* What stands for a character outside ASCII; NULL if it may stay. */
static const char *plain_form(const char *at, size_t length)
{
	const unsigned char *bytes = (const unsigned char *)at;

	if (!length)
		return "?";
	if (bytes[0] == 0xc2 && bytes[1] <= 0xa0)
		return " ";
	if (length == 3 && memcmp(at, UTF8_BOM, 3) == 0)
		return "";
	/* The frames that rich and uv draw around a wrapped message. */
	if (length == 3 && bytes[0] == 0xe2 && (bytes[1] == 0x94 || bytes[1] == 0x95))
		return " ";
	if (length != 3 || bytes[0] != 0xe2 || bytes[1] != 0x80)
		return NULL;
	if (bytes[2] >= 0x98 && bytes[2] <= 0x9f)
		return bytes[2] < 0x9c ? "'" : "\"";
	/* Odd spaces, and the marks that reorder text on a terminal. */
	return bytes[2] < 0x90 || (bytes[2] >= 0xa8 && bytes[2] <= 0xaf) ? " " : NULL;
}

/* The text always ends in a space here, and a run of spaces is one. */
static char *add_char(char *out, char c)
{
	*out = c;
	return out + (c != ' ' || out[-1] != ' ');
}

static size_t add_unusual(char **out, const char *at, size_t available)
{
	bool is_alone = (*out)[-1] == ' ' && (available == 1 || at[1] == ' ');

	if (*at == '\033')
		return escape_length(at, available);
	/* Python's repr() and JSON write these, and each layer of a container runtime doubles the
	 * \. */
	if (*at == '\\' && available > 1 && at[1] && strchr("n'\"\\", at[1])) {
		if (at[1] == '\\')
			return 1;
		*out = add_char(*out, (char)(at[1] == 'n' ? ' ' : at[1]));
		return 2;
	}
	if (!(*at & 0x80)) {
		/* A lone > is a mail's quote mark, also in a log that was joined into one line. */
		bool is_space = (unsigned char)*at < ' ' || *at == 0x7f || (*at == '>' && is_alone);

		*out = add_char(*out, (char)(is_space ? ' ' : *at == '`' ? '\'' : *at));
		return 1;
	}

	size_t length = text_character_length(at, available);
	const char *plain = plain_form(at, length);

	if (!plain)
		*out = mempcpy(*out, at, length);
	else if (*plain)
		*out = add_char(*out, *plain);
	return length ? length : 1;
}

static bool is_ordinary(char c)
{
	return (unsigned char)(c - ' ') < 0x7f - ' ' && c != '\\' && c != '>' && c != '`';
}

/* Whether all eight bytes are ordinary, with no double space. Most are, and are copied at once. */
static bool is_ordinary_word(const char *bytes)
{
	typedef signed char vector __attribute__((vector_size(8)));
	vector word;
	vector before;
	uint64_t any;

	memcpy(&word, bytes, sizeof(word));
	memcpy(&before, bytes - 1, sizeof(before));
	word = (word < ' ') | (word == 0x7f) | (word == '\\') | (word == '>') | (word == '`') |
	       ((word == ' ') & (before == ' '));
	memcpy(&any, &word, sizeof(any));
	return !any;
}

static char *add_cleaned(char *out, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length;) {
		if (!is_ordinary(bytes[at])) {
			at += add_unusual(&out, bytes + at, length - at);
			continue;
		}
		out = add_char(out, bytes[at++]);
		for (; length - at >= 8 && is_ordinary_word(bytes + at); at += 8, out += 8)
			memcpy(out, bytes + at, 8);
	}
	return out;
}

/* [rank3]:, [12:00:01] or (Worker pid=7): short, with a digit, and with no quotes or code in it. */
static size_t bracketed_prefix(const char *line)
{
	size_t length = 1 + strcspn(line + 1, "])'\"[(");

	if (length > 48 || line[length] != (line[0] == '[' ? ']' : ')') ||
	    strcspn(line, DIGITS) > length || (line[0] == '(' && !memmem(line, length, "pid=", 4)))
		return 0;
	return length + 1 + (line[length + 1] == ':');
}

/* A time of day, a date, or the seconds that docker build shows with four digits. */
static bool is_time(const char *word, size_t length)
{
	size_t whole = strspn(word, DIGITS);

	if (length == strlen("4.984") && word[whole] == '.')
		return whole + 1 + strspn(word + whole + 1, DIGITS) == length;
	return memchr(word, ':', length) || (length == 10 && whole == 4 && word[4] == word[7]);
}

/* The length of one quote mark, time stamp, rank or node name at the start of a line. */
static size_t prefix_length(const char *line)
{
	if (line[0] == '>' || line[0] == ' ' || line[0] == '|')
		return 1;
	if (line[0] == '[' || line[0] == '(')
		return bracketed_prefix(line);
	if (line[0] == '#' && isdigit((unsigned char)line[1]))
		return strspn(line, "#. " DIGITS); /* docker build: "#12 3.456 " */

	if (line[0] == 'E' && str_matches(line, "ERROR [01][0-9]-[0-3][0-9] *"))
		return strlen("ERROR 01-01"); /* vLLM, on each line of a traceback */

	size_t stamp = isdigit((unsigned char)line[0]) ? strspn(line, DIGITS "-:.,/+TZ") : 0;

	if (stamp && line[stamp] == ' ' && is_time(line, stamp))
		return stamp;

	size_t name = 0;

	/* strspn() would build a table of these for every line. */
	while (islower((unsigned char)line[name]) || isdigit((unsigned char)line[name]) ||
	       line[name] == '-')
		name++;
	if (name && islower((unsigned char)line[0]) && str_starts(line + name, " | "))
		return name; /* docker compose */
	return name && isdigit((unsigned char)line[name - 1]) && line[name] == ':' &&
	                       line[name + 1] == ' '
	               ? name + 1
	               : 0;
}

/* Code generators dump numbered source, compilers quote it behind "12 |", and tracebacks show a
 * raise. */
static bool is_listing(struct logtext *log, const char *line)
{
	size_t digits = strspn(line, DIGITS);
	long previous = log->listing_number;

	if (!digits || digits > 6 || line[digits] != ' ')
		return str_starts(line, "raise ");

	long number = strtol(line, NULL, 10);
	const char *rest = line + digits + 1;

	if (rest[0] != '|' && rest[0] != '#' && !strpbrk(rest, ";{}") && !str_starts(rest, "//") &&
	    !str_has(rest, "(\"") && (!previous || number != previous + 1))
		return false;
	log->listing_number = number;
	return true;
}

static void begin_line(struct logtext *log, char *start, char **end)
{
	const char *body = start;

	for (size_t length; (length = prefix_length(body));)
		body += length;
	if (body > start) {
		memmove(start, body, (size_t)(*end - body) + 1);
		*end -= body - start;
	}

	/* An empty line takes no room, so the next one takes over its mark. */
	if (log->mark_count && log->marks[log->mark_count - 1].offset == log->length)
		log->mark_count--;
	log->marks[log->mark_count++] = (struct line_mark){ log->length, log->feeds + 1,
		                                            log->returns, is_listing(log, start) };
}

/* Takes a line, or a part of a very long one. */
static void add_piece(struct logtext *log, const char *bytes, size_t length, bool ends_line)
{
	if (log->length + length + 1 > LOG_CAPACITY || log->mark_count == LOG_MARKS)
		pass_on(log);

	char *start = log->text + log->length;
	char *end = add_cleaned(start, bytes, length);

	if (ends_line)
		end = add_char(end, ' ');
	*end = '\0';
	if (!log->is_mid_line)
		begin_line(log, start, &end);
	log->is_mid_line = !ends_line;
	log->length = (size_t)(end - log->text);
}

static void hold(struct logtext *log, const char *bytes, size_t length)
{
	if (log->pending_length + length > LOG_BLOCK) {
		add_piece(log, log->pending, log->pending_length, false);
		log->pending_length = 0;
	}
	memcpy(log->pending + log->pending_length, bytes, length);
	log->pending_length += length;
}

static void end_line(struct logtext *log, const char *bytes, size_t length)
{
	if (log->pending_length) {
		hold(log, bytes, length);
		add_piece(log, log->pending, log->pending_length, true);
		log->pending_length = 0;
	} else {
		add_piece(log, bytes, length, true);
	}
}

static const char *next_of(char c, const char *from, const char *end)
{
	return str_or(memchr(from, c, (size_t)(end - from)), end);
}

/* Takes at most LOG_BLOCK bytes. A progress bar's CR starts a line with the same number. */
static void add_bytes(struct logtext *log, const char *bytes, size_t length)
{
	const char *end = bytes + length;
	const char *feed = next_of('\n', bytes, end);
	const char *cr = next_of('\r', bytes, end);

	while (feed < end || cr < end) {
		const char *stop = feed < cr ? feed : cr;

		end_line(log, bytes, (size_t)(stop - bytes));
		bytes = stop + 1;
		if (stop == feed) {
			log->feeds++;
			feed = next_of('\n', bytes, end);
		} else {
			log->returns++;
			cr = next_of('\r', bytes, end);
		}
	}
	hold(log, bytes, (size_t)(end - bytes));
}

void logtext_feed(struct logtext *log, const char *bytes, size_t length)
{
	if (!log->length)
		log->text[log->length++] = ' ';
	for (size_t part; length; bytes += part, length -= part) {
		part = length < LOG_BLOCK ? length : LOG_BLOCK;
		add_bytes(log, bytes, part);
	}
}

void logtext_finish(struct logtext *log)
{
	logtext_feed(log, "", 0);
	add_piece(log, log->pending, log->pending_length, true);
	log->read(log, log->unread, log->length, log->context);
}

/* Inside report("...");, wherever the line breaks of the listing have gone. */
static bool is_in_string_literal(const struct logtext *log, size_t at)
{
	size_t behind = at < LITERAL_REACH ? at : LITERAL_REACH;
	const char *key = log->text + at;
	const char *open = memrchr(key - behind, '"', behind);

	if (!open || open < log->text + 2 || (open[-1] != '(' && memcmp(open - 2, ", ", 2) != 0))
		return false;

	const char *close = memchr(key, '"', strnlen(key, LITERAL_REACH));

	return close && str_starts(memchr(close, ')', strnlen(close, 60)), ");");
}

bool logtext_is_source(const struct logtext *log, size_t offset)
{
	return logtext_line_at(log, offset)->is_listing || is_in_string_literal(log, offset);
}
