#include "packages/pep440.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "base/pool.h"
#include "base/str.h"
#include "base/version.h"

#define SEPARATORS "._-"

enum {
	ABSENT = -1,
	FINAL = 3, /* the phase that follows a, b and rc */
};

/* It points into the text, since the planner compares thousands of versions. */
struct parsed {
	long long epoch;
	const char *release;
	int release_parts;
	long long phase, pre, post, dev;
	const char *local; /* after the +, or NULL */
};

static const struct spelling {
	const char *word;
	int phase;
} phases[] = { { "alpha", 0 },   { "a", 0 },   { "beta", 1 }, { "b", 1 },
	       { "preview", 2 }, { "pre", 2 }, { "rc", 2 },   { "c", 2 } };

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_separator(char c)
{
	return c && strchr(SEPARATORS, c);
}

static long long take_number(const char **at)
{
	long long number = 0;

	for (; is_digit(**at); ++*at)
		number = number < LLONG_MAX / 10 ? number * 10 + (**at - '0') : LLONG_MAX;
	return number;
}

/* Reads a suffix such as ".post1", and returns its number or ABSENT. */
static long long take_suffix(const char **at, const char *word)
{
	const char *start = *at + is_separator(**at);

	if (tolower((unsigned char)*start) != *word || strncasecmp(start, word, strlen(word)) != 0)
		return ABSENT;
	*at = start + strlen(word);
	*at += is_separator(**at);
	return take_number(at);
}

static void take_suffixes(const char **at, struct parsed *version)
{
	for (size_t i = 0; i < ARRAY_SIZE(phases) && version->pre == ABSENT; i++)
		if ((version->pre = take_suffix(at, phases[i].word)) != ABSENT)
			version->phase = phases[i].phase;
	if (**at == '-' && is_digit((*at)[1])) {
		++*at;
		version->post = take_number(at);
	}
	for (const char *const *word = (const char *const[]){ "post", "rev", "r", NULL };
	     *word && version->post == ABSENT; word++)
		version->post = take_suffix(at, *word);
	version->dev = take_suffix(at, "dev");
}

/* Returns the text that follows the version, or NULL if there is no version. */
static const char *parse(const char *at, struct parsed *version)
{
	*version = (struct parsed){ .phase = FINAL, .pre = ABSENT, .post = ABSENT, .dev = ABSENT };
	at += *at == 'v' || *at == 'V';
	if (is_digit(*at) && at[strspn(at, "0123456789")] == '!') {
		version->epoch = take_number(&at);
		at++;
	}
	if (!is_digit(*at))
		return NULL;
	version->release = at;
	do {
		at += *at == '.';
		take_number(&at);
		version->release_parts++;
	} while (*at == '.' && is_digit(at[1]));
	if (*at && *at != ',')
		take_suffixes(&at, version);
	if (*at == '+')
		version->local = at + 1;
	while (version->local && (at + 1 == version->local || is_separator(*at)) &&
	       isalnum((unsigned char)at[1]))
		at += 1 + strspn(at + 1, ALPHANUMERICS);
	return at;
}

static bool parse_whole(const char *text, struct parsed *version)
{
	const char *end = parse(text, version);

	return end && !*end;
}

bool pep440_is_version(const char *text)
{
	return parse_whole(text, &(struct parsed){ 0 });
}

static int order_of(long long a, long long b)
{
	return (a > b) - (a < b);
}

/* Compares the epochs and the first `parts` numbers. Missing numbers count as 0. */
static int compare_releases(const struct parsed *a, const struct parsed *b, int parts)
{
	const char *first = a->release;
	const char *second = b->release;
	int order = order_of(a->epoch, b->epoch);

	for (int i = 0; !order && i < parts && (i < a->release_parts || i < b->release_parts);
	     i++) {
		first += i && i < a->release_parts;
		second += i && i < b->release_parts;
		order = order_of(take_number(&first), take_number(&second));
	}
	return order;
}

/* 1.0.dev1 comes before 1.0a1. */
static long long phase_of(const struct parsed *version)
{
	return version->pre == ABSENT && version->post == ABSENT && version->dev != ABSENT
	               ? ABSENT
	               : version->phase;
}

/* Leaves out the local part. */
static int compare_public(const struct parsed *a, const struct parsed *b)
{
	const long long keys[][2] = { { phase_of(a), phase_of(b) },
		                      { a->pre, b->pre },
		                      { a->post, b->post },
		                      { a->dev == ABSENT, b->dev == ABSENT },
		                      { a->dev, b->dev } };
	int order = compare_releases(a, b, INT_MAX);

	for (size_t i = 0; !order && i < ARRAY_SIZE(keys); i++)
		order = order_of(keys[i][0], keys[i][1]);
	return order;
}

/* Local parts are equal whatever their case, their separators and the zeros before a number. */
static bool same_local(const char *a, const char *b)
{
	for (;; a++, b++) {
		size_t length = strspn(a, ALPHANUMERICS);
		size_t other = strspn(b, ALPHANUMERICS);
		bool are_numbers =
			strspn(a, "0123456789") == length && strspn(b, "0123456789") == other;

		if (are_numbers ? strtoll(a, NULL, 10) != strtoll(b, NULL, 10)
		                : length != other || strncasecmp(a, b, length) != 0)
			return false;
		a += length;
		b += other;
		if (!is_separator(*a) || !is_separator(*b))
			return is_separator(*a) == is_separator(*b);
	}
}

int pep440_compare(const char *a, const char *b)
{
	struct parsed first;
	struct parsed second;

	return parse(a, &first) && parse(b, &second) ? compare_public(&first, &second) : 0;
}

struct term {
	struct parsed bound;
	bool is_prefix; /* as in ==2.4.* */
};

static bool parse_term(const char *text, struct term *term)
{
	size_t length = strspn(text, SPEC_OPERATORS);
	const char *end = length == 1 || length == 2 ? parse(text + length, &term->bound) : NULL;

	if (!end || (length == 1 ? !strchr("<>", *text) : text[1] != '='))
		return false;
	term->is_prefix = str_starts(end, ".*");
	if (!strchr(",|", end[term->is_prefix ? 2 : 0]))
		return false;
	if (term->is_prefix &&
	    end != term->bound.release + strspn(term->bound.release, "0123456789.") - 1)
		return false;
	if (strchr("=!", *text))
		return true;
	return !term->is_prefix && !term->bound.local &&
	       (*text != '~' || term->bound.release_parts > 1);
}

bool pep440_is_term(const char *term)
{
	return str_starts(term, "===") || parse_term(term, &(struct term){ 0 });
}

static bool is_equal(const struct parsed *version, const struct term *term)
{
	if (term->is_prefix)
		return compare_releases(version, &term->bound, term->bound.release_parts) == 0;
	return compare_public(version, &term->bound) == 0 &&
	       (!term->bound.local ||
	        (version->local && same_local(version->local, term->bound.local)));
}

/* <2.0 shuts out the pre-releases of 2.0 too. */
static bool is_below(const struct parsed *version, struct parsed bound)
{
	if (bound.pre == ABSENT && bound.dev == ABSENT)
		bound.dev = 0;
	return compare_public(version, &bound) < 0;
}

/* >2.0 shuts out the post-releases of 2.0 too. */
static bool is_above(struct parsed version, const struct parsed *bound)
{
	if (bound->post == ABSENT && bound->dev == ABSENT && version.post != ABSENT)
		version.post = version.dev = ABSENT;
	return compare_public(&version, bound) > 0;
}

bool pep440_term_allows(const char *text, const char *version_text)
{
	const char *literal = str_skip(text, "===");
	struct parsed version;
	struct term term;

	if (literal)
		return strcasecmp(str_until(literal, ",|"), version_text) == 0;
	if (!parse_term(text, &term) || !parse_whole(version_text, &version))
		return true;

	int order = compare_public(&version, &term.bound);

	switch (*text) {
	case '<':
		return text[1] == '=' ? order <= 0 : is_below(&version, term.bound);
	case '>':
		return text[1] == '=' ? order >= 0 : is_above(version, &term.bound);
	case '~':
		return order >= 0 &&
		       compare_releases(&version, &term.bound, term.bound.release_parts - 1) == 0;
	default:
		return is_equal(&version, &term) == (*text == '=');
	}
}
