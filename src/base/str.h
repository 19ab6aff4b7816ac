/* Strings, and the one growable buffer. */
#ifndef CUDACFG_STR_H
#define CUDACFG_STR_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These overflow buffers or start a shell, so a call fails to build. */
#undef strcpy
#undef strcat
#undef sprintf
#define strcpy(...) sorry_strcpy_is_banned
#define strcat(...) sorry_strcat_is_banned
#define sprintf(...) sorry_sprintf_is_banned
#define system(...) sorry_system_is_banned
#define popen(...) sorry_popen_is_banned

/* For strspn(). */
#define ALPHANUMERICS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
	__attribute__((format(printf, format_at, arguments_at), nonnull(format_at)))

char *str_ndup(const char *text, size_t length);
char *str_dup(const char *text);
/* The text up to the first of the characters in `ends`, or all of it. */
char *str_until(const char *text, const char *ends);
char *str_fmt(const char *format, ...) PRINTF_LIKE(1, 2);
char *str_vfmt(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
char *str_trim(const char *text);
char *str_lower(const char *text);
const char *str_replace(const char *text, const char *from, const char *to);

/* These are false for a NULL text, so str_eq(NULL, NULL) is false too. */
bool str_eq(const char *a, const char *b);
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
bool str_has(const char *text, const char *part);
/* What follows `prefix` at the start of the text, or NULL. */
const char *str_skip(const char *text, const char *prefix);
/* What follows the first `marker` in the text, or NULL. */
const char *str_after(const char *text, const char *marker);
/* Whether the text matches one of the |-separated shell patterns, in which * matches / too. */
bool str_matches(const char *text, const char *patterns);

const char *str_or(const char *text, const char *fallback);

/* A whole decimal number of up to nine digits; -1 for any other text, and for NULL. */
int str_to_int(const char *text);

/* A zeroed strbuf is empty. */
struct strbuf {
	char *data;
	size_t length;
	size_t capacity;
};

/* Makes room for `length` more bytes and a NUL, and returns where they go. */
char *strbuf_reserve(struct strbuf *buffer, size_t length);
/* Empties it, with room for that length and little more. */
void strbuf_restart(struct strbuf *buffer, size_t length);
void strbuf_add_bytes(struct strbuf *buffer, const char *bytes, size_t length);
void strbuf_add(struct strbuf *buffer, const char *text);
void strbuf_add_char(struct strbuf *buffer, char c);
void strbuf_addf(struct strbuf *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
const char *strbuf_text(const struct strbuf *buffer);

#endif
