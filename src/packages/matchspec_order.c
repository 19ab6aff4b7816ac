/* The part of matchspec.h that compares versions. */
#include "packages/matchspec.h"

#include <limits.h>
#include <stdlib.h>

#include "base/str.h"
#include "base/version.h"

#define DIGITS "0123456789"

/* A version is split at its dots into fields, and a field into numbers and words. */
struct fields {
	struct strlist public, local;
};

/* Words sort before numbers, and "dev" before other words. "post" sorts after all numbers. */
struct atom {
	const char *word; /* NULL for a number */
	unsigned long long number;
};

/* A field that is used up goes on as zeros. */
static struct atom next_atom(const char **at)
{
	const char *start = *at;
	size_t digits = strspn(start, DIGITS);

	*at += digits ? digits : strcspn(start, DIGITS);
	if (digits || !*start)
		return (struct atom){ NULL, strtoull(start, NULL, 10) };

	const char *word = str_until(start, DIGITS);

	if (str_eq(word, "post"))
		return (struct atom){ NULL, ULLONG_MAX };
	return (struct atom){ str_eq(word, "dev") ? "DEV" : word, 0 };
}

static int compare_atoms(struct atom a, struct atom b)
{
	if (a.word && b.word)
		return strcmp(a.word, b.word);
	if (a.word || b.word)
		return a.word ? -1 : 1;
	return (a.number > b.number) - (a.number < b.number);
}

/* A field that starts with a word has a 0 before it. */
static const char *field_at(struct strlist fields, size_t index)
{
	const char *field = index < fields.count ? fields.items[index] : "";

	return strspn(field, DIGITS) || !*field ? field : str_fmt("0%s", field);
}

/* With `as_prefix`, the answer is 0 if `a` starts with `b`. */
static int compare_fields(struct strlist a, struct strlist b, bool as_prefix)
{
	for (size_t i = 0; i < b.count || (i < a.count && !as_prefix); i++) {
		for (const char *first = field_at(a, i), *second = field_at(b, i);
		     *first || *second;) {
			struct atom own = next_atom(&first);
			struct atom other = next_atom(&second);
			int order = compare_atoms(own, other);

			if (as_prefix && i + 1 == b.count && !*second)
				return other.word ? !str_starts(own.word, other.word) : order;
			if (order)
				return order;
		}
	}
	return 0;
}

static struct fields split(const char *version)
{
	const char *text = str_lower(strchr(version, '!') ? version : str_fmt("0!%s", version));

	return (struct fields){ strlist_split(str_until(text, "+"), "!._-"),
		                strlist_split(str_after(text, "+"), "._-") };
}

static int compare(struct fields a, struct fields b, bool as_prefix)
{
	int order = compare_fields(a.public, b.public, as_prefix && !b.local.count);

	return order ? order : compare_fields(a.local, b.local, as_prefix);
}

bool matchspec_term_allows(const char *term, const char *version)
{
	char *text = str_until(term + strspn(term, SPEC_OPERATORS), ",|");
	const char *star = strchr(text, '*');
	bool is_prefix = star && !star[1] && str_ends(text, ".*");

	if (star && !is_prefix)
		return str_matches(version, text);

	struct fields bound = split(str_until(text, "*"));
	int order = compare(split(version), bound, is_prefix);

	if (*term == '~') {
		bound.public.count--;
		return order >= 0 && compare(split(version), bound, true) == 0;
	}
	if (strchr("=!", *term))
		return (order == 0) == (*term == '=');
	return order ? (order < 0) == (*term == '<') : term[1] == '=';
}
