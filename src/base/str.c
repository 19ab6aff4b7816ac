#include "base/str.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/pool.h"

char *str_ndup(const char *text, size_t length)
{
	return memcpy(pool_alloc(length + 1), text, length);
}

char *str_dup(const char *text)
{
	return str_ndup(text, strlen(text));
}

char *str_until(const char *text, const char *ends)
{
	return str_ndup(text, strcspn(text, ends));
}

char *str_vfmt(const char *format, va_list arguments)
{
	char small[256];
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(small, sizeof(small), format, arguments);
	size_t size = length < 0 ? 0 : (size_t)length;
	char *text = pool_alloc(size + 1);

	if (size < sizeof(small))
		memcpy(text, small, size);
	else
		vsnprintf(text, size + 1, format, again);
	va_end(again);
	return text;
}

char *str_fmt(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = str_vfmt(format, arguments);
	va_end(arguments);
	return text;
}

char *str_trim(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;

	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return str_ndup(text, length);
}

char *str_lower(const char *text)
{
	char *lower = str_dup(text);

	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return lower;
}

const char *str_replace(const char *text, const char *from, const char *to)
{
	struct strbuf result = { 0 };

	if (!*from || !strstr(text, from))
		return text;
	for (const char *at; (at = strstr(text, from)); text = at + strlen(from)) {
		strbuf_add_bytes(&result, text, (size_t)(at - text));
		strbuf_add(&result, to);
	}
	strbuf_add(&result, text);
	return strbuf_text(&result);
}

bool str_eq(const char *a, const char *b)
{
	return a && b && *a == *b && strcmp(a, b) == 0;
}

bool str_starts(const char *text, const char *prefix)
{
	return str_skip(text, prefix);
}

bool str_ends(const char *text, const char *suffix)
{
	return text && strlen(text) >= strlen(suffix) &&
	       strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool str_has(const char *text, const char *part)
{
	return text && strstr(text, part);
}

/* Most texts differ within a few bytes, which is sooner than strncmp() gets started. */
const char *str_skip(const char *text, const char *prefix)
{
	for (; text && *prefix; text++, prefix++)
		if (*text != *prefix)
			return NULL;
	return text;
}

const char *str_after(const char *text, const char *marker)
{
	const char *at = text ? strstr(text, marker) : NULL;

	return at ? at + strlen(marker) : NULL;
}

/* The pattern ends at a | too. Its plain start settles most cases without fnmatch(). */
static bool matches_one(const char *text, const char *pattern, size_t length)
{
	char rest[256];

	for (; length && *pattern != '*' && *pattern != '?' && *pattern != '[' && *pattern != '\\';
	     length--)
		if (*text++ != *pattern++)
			return false;
	if (!length || length >= sizeof(rest))
		return !length && !*text;
	*(char *)mempcpy(rest, pattern, length) = '\0';
	return fnmatch(rest, text, 0) == 0;
}

bool str_matches(const char *text, const char *patterns)
{
	while (text && *patterns) {
		size_t length = (size_t)(strchrnul(patterns, '|') - patterns);

		if (matches_one(text, patterns, length))
			return true;
		patterns += length + (patterns[length] == '|');
	}
	return false;
}

const char *str_or(const char *text, const char *fallback)
{
	return text ? text : fallback;
}

int str_to_int(const char *text)
{
	size_t digits = text ? strspn(text, "0123456789") : 0;

	return digits && digits <= 9 && !text[digits] ? (int)strtol(text, NULL, 10) : -1;
}

char *strbuf_reserve(struct strbuf *buffer, size_t length)
{
	if (!buffer->data || buffer->length + length >= buffer->capacity) {
		const char *old = strbuf_text(buffer);

		buffer->capacity = 2 * (buffer->length + length) + 32;
		buffer->data = memcpy(pool_alloc(buffer->capacity), old, buffer->length);
	}
	return buffer->data + buffer->length;
}

void strbuf_restart(struct strbuf *buffer, size_t length)
{
	if (buffer->capacity <= length) {
		buffer->capacity += length + 1;
		buffer->data = pool_alloc(buffer->capacity);
	}
	buffer->data[buffer->length = 0] = '\0';
}

void strbuf_add_bytes(struct strbuf *buffer, const char *bytes, size_t length)
{
	memcpy(strbuf_reserve(buffer, length), bytes, length);
	buffer->length += length;
	buffer->data[buffer->length] = '\0';
}

void strbuf_add(struct strbuf *buffer, const char *text)
{
	strbuf_add_bytes(buffer, text, strlen(text));
}

void strbuf_add_char(struct strbuf *buffer, char c)
{
	strbuf_add_bytes(buffer, &c, 1);
}

void strbuf_addf(struct strbuf *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	strbuf_add(buffer, str_vfmt(format, arguments));
	va_end(arguments);
}

const char *strbuf_text(const struct strbuf *buffer)
{
	return buffer->data ? buffer->data : "";
}
