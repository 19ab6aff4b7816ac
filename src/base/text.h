/* Other people's text: decoding it, and keeping it harmless in a terminal or a command. */
#ifndef CUDACFG_TEXT_H
#define CUDACFG_TEXT_H

#include "base/error.h"
#include "base/list.h"

#define UTF8_BOM "\xef\xbb\xbf"

enum encoding {
	ENCODING_UTF8,
	ENCODING_UTF8_BOM,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE,
};

/* What the byte-order mark says. Text without one is UTF-8. */
enum encoding text_encoding(const char *bytes, size_t length);

bool encoding_is_utf16(enum encoding encoding);

/*
 * Appends UTF-16 to `text` as UTF-8, and sets `used` to the number of bytes that it took. A
 * character that is cut off at the end is left for the next call. Fails on invalid UTF-16.
 */
bool text_add_utf16(struct strbuf *text, enum encoding encoding, const char *bytes, size_t length,
                    size_t *used, const char *path, struct error *error);

/* A user's file as UTF-8 with no byte-order mark. Fails on a NUL, naming `path` and the line. */
const char *text_decode(const char *bytes, size_t length, const char *path, struct error *error);

/* With each \r\n and each lone \r replaced by \n. */
const char *text_with_unix_lines(const char *text);

/* The length of the valid UTF-8 character that starts at `bytes`, or 0. */
size_t text_character_length(const char *bytes, size_t available);
unsigned long text_code_point(const char *bytes, size_t length);
bool text_is_utf8(const char *text);

/* With each invalid byte replaced by '?'. */
const char *text_valid(const char *text);
/* The same, and for each control character other than a newline or a tab. */
const char *text_printable(const char *text);

/* As one word of a POSIX shell, quoted only where needed. */
const char *shell_quote(const char *word);
const char *shell_join(struct strlist words);
/* The same command, with escapes for what a terminal or JSON would not carry. NULL stays NULL. */
const char *shell_printable(const char *command);
/* The words of a command line, with quotes and backslashes undone and nothing expanded. */
struct strlist shell_split(const char *line);

/* "; did you mean 'X'?" for the nearest of `choices`, or "" when none is near. */
const char *text_suggestion(const char *typed, struct strlist choices);

#endif
