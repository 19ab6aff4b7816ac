#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdint.h>

enum encoding text_encoding(const char *bytes, size_t length)
{
	if (length >= 3 && memcmp(bytes, UTF8_BOM, 3) == 0)
		return ENCODING_UTF8_BOM;
	if (length >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0)
		return ENCODING_UTF16_LE;
	if (length >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0)
		return ENCODING_UTF16_BE;
	return ENCODING_UTF8;
}

bool encoding_is_utf16(enum encoding encoding)
{
	return encoding == ENCODING_UTF16_LE || encoding == ENCODING_UTF16_BE;
}

bool text_add_utf16(struct strbuf *text, enum encoding encoding, const char *bytes, size_t length,
                    size_t *used, const char *path, struct error *error)
{
	iconv_t converter =
		iconv_open("UTF-8", encoding == ENCODING_UTF16_BE ? "UTF-16BE" : "UTF-16LE");
	size_t left = length;
	size_t room = 2 * length;
	char *in;

	if ((intptr_t)converter == -1)
		return fail_errno(error, "convert the UTF-16 of", path);

	char *out = strbuf_reserve(text, room);

	memcpy(&in, &bytes, sizeof(in)); /* iconv() only reads it */

	bool is_valid = iconv(converter, &in, &left, &out, &room) != (size_t)-1 || errno == EINVAL;

	iconv_close(converter);
	*out = '\0';
	text->length = (size_t)(out - text->data);
	*used = length - left;
	return is_valid || fail(error, "%s starts as UTF-16, but is not valid UTF-16", path);
}

const char *text_decode(const char *bytes, size_t length, const char *path, struct error *error)
{
	enum encoding encoding = text_encoding(bytes, length);

	if (encoding_is_utf16(encoding)) {
		struct strbuf utf8 = { 0 };
		size_t used = 0;

		if (!text_add_utf16(&utf8, encoding, bytes, length, &used, path, error))
			return NULL;
		if (used < length) {
			fail(error, "%s ends in the middle of a UTF-16 character", path);
			return NULL;
		}

		bytes = strbuf_text(&utf8);
		length = utf8.length;
	}

	const char *text = str_ndup(bytes, length);

	if (strlen(text) != length) {
		fail(error, "%s:%zu: a NUL byte; this is not a text file", path,
		     strlist_fields(text, "\n").count);
		return NULL;
	}
	return str_or(str_skip(text, UTF8_BOM), text);
}

const char *text_with_unix_lines(const char *text)
{
	return str_replace(str_replace(text, "\r\n", "\n"), "\r", "\n");
}

unsigned long text_code_point(const char *bytes, size_t length)
{
	unsigned long code = (unsigned char)bytes[0] & (length == 1 ? 0x7fU : 0x7fU >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | ((unsigned char)bytes[i] & 0x3f);
	return code;
}

size_t text_character_length(const char *bytes, size_t available)
{
	static const unsigned long smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char lead = (unsigned char)bytes[0];
	size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);

	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || length > available)
		return 0;
	for (size_t i = 1; i < length; i++)
		if (((unsigned char)bytes[i] & 0xc0) != 0x80)
			return 0;

	unsigned long code = text_code_point(bytes, length);

	return code < smallest[length] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0
	                                                                                : length;
}

static bool is_control(const char *character)
{
	unsigned char lead = (unsigned char)character[0];

	/* These break a line, or turn the direction of writing. */
	if (lead == 0xe2) {
		unsigned long code = text_code_point(character, 3);

		return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	}
	if (lead == 0xc2)
		return (unsigned char)character[1] < 0xa0;
	return (lead < ' ' && lead != '\n' && lead != '\t') || lead == 0x7f;
}

static const char *cleaned(const char *text, bool hide_controls)
{
	size_t total = strlen(text);
	char *copy = NULL;

	for (size_t at = 0; at < total;) {
		size_t length = text_character_length(text + at, total - at);

		if (!length || (hide_controls && is_control(text + at))) {
			copy = copy ? copy : str_dup(text);
			copy[at] = '?';
			length = 1;
		}
		at += length;
	}
	return copy ? copy : text;
}

bool text_is_utf8(const char *text)
{
	return cleaned(text, false) == text;
}

const char *text_valid(const char *text)
{
	return cleaned(text, false);
}

const char *text_printable(const char *text)
{
	return cleaned(text, true);
}

const char *shell_quote(const char *word)
{
	size_t plain = 0;

	while (word[plain] && (isalnum((unsigned char)word[plain]) ||
	                       strchr("+,-./:=@_%", word[plain]) || (word[plain] & 0x80)))
		plain++;
	if (plain && !word[plain])
		return word;

	/* An option's name stays unquoted: CMake tells flags from libraries by the dash. */
	size_t option = word[0] == '-' ? strcspn(word, "/") : 0;

	option = option < plain ? option : plain;
	return str_fmt("%.*s'%s'", (int)option, word, str_replace(word + option, "'", "'\\''"));
}

const char *shell_join(struct strlist words)
{
	struct strlist quoted = { 0 };

	for_each (const char, word, words)
		list_add(&quoted, shell_quote(word));
	return strlist_join(quoted, " ");
}

/*
 * Returns how many bytes it took. $(...) drops a line break at its end, so a plain character has
 * to follow; where none does, it takes the $'...' of bash, zsh and POSIX 2024.
 */
static size_t add_escape(struct strbuf *command, const char *at, char quote)
{
	bool takes_next = *at == '\n' && (isalnum((unsigned char)at[1]) || at[1] == '/');

	strbuf_add_bytes(command, &quote, quote != '\0');
	if (*at == '\n' && !takes_next)
		strbuf_add(command, "$'\\n'");
	else
		strbuf_addf(command, "\"$(printf '\\%03o%.*s')\"", (unsigned char)*at, takes_next,
		            at + 1);
	strbuf_add_bytes(command, &quote, quote != '\0');
	return 1 + (size_t)takes_next;
}

const char *shell_printable(const char *command)
{
	struct strbuf printable = { 0 };
	const char *end = command ? command + strlen(command) : NULL;
	bool is_escaped = false;
	char quote = '\0';

	if (!command || (text_printable(command) == command && !strpbrk(command, "\t\n")))
		return command;
	for (const char *at = command; at < end;) {
		size_t length = text_character_length(at, (size_t)(end - at));

		if (!length || is_control(at) || *at == '\t' || *at == '\n') {
			at += add_escape(&printable, at, quote);
			continue;
		}
		if (!is_escaped && *at == quote)
			quote = '\0';
		else if (!is_escaped && !quote && (*at == '\'' || *at == '"'))
			quote = *at;
		is_escaped = !is_escaped && *at == '\\' && quote != '\'';
		strbuf_add_bytes(&printable, at, length);
		at += length;
	}
	return strbuf_text(&printable);
}

static const char *read_word(const char *at, struct strbuf *word)
{
	char quote = '\0';

	for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
		if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		else if (*at == '\\' && at[1] &&
		         (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
			strbuf_add_char(word, *++at);
		else
			strbuf_add_char(word, *at);
	}
	return at;
}

struct strlist shell_split(const char *line)
{
	struct strlist words = { 0 };

	while (line && *(line += strspn(line, " \t\n\v\f\r"))) {
		struct strbuf word = { 0 };

		line = read_word(line, &word);
		list_add(&words, strbuf_text(&word));
	}
	return words;
}

enum {
	LONGEST_TYPO = 48
};

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1] = { { 0 } };
	size_t rows = smaller(strlen(a), LONGEST_TYPO);
	size_t columns = smaller(strlen(b), LONGEST_TYPO);

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
			                     cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

const char *text_suggestion(const char *typed, struct strlist choices)
{
	const char *lower = str_lower(typed);
	const char *nearest = NULL;
	size_t least = 2 + strlen(typed) / 4;

	for_each (const char, choice, choices) {
		bool abbreviates = strlen(lower) >= 3 && str_starts(choice, lower);
		size_t distance = abbreviates ? 0 : edit_distance(lower, choice);

		if (distance < least) {
			least = distance;
			nearest = choice;
		}
	}
	return nearest ? str_fmt("; did you mean '%s'?", nearest) : "";
}
