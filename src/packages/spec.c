#include "packages/spec.h"

#include <stdio.h>

#include "base/bounds.h"
#include "base/list.h"
#include "base/pool.h"
#include "packages/pep440.h"

bool spec_holds(const char *spec, const char *version,
                bool (*term_allows)(const char *term, const char *version))
{
	bool all_hold = true;

	for (const char *term = spec; *term; term += *term != '\0') {
		all_hold = all_hold && term_allows(term, version);
		term += strcspn(term, ",|");
		if (*term == '|' && all_hold)
			return true;
		all_hold |= *term == '|';
	}
	return all_hold;
}

bool spec_allows(const char *spec, const char *version)
{
	return spec_holds(spec, version, pep440_term_allows);
}

const char *spec_pin(const char *spec)
{
	return str_starts(spec, "==") && !strpbrk(spec, ",|*") ? spec + strspn(spec, "=") : NULL;
}

struct version spec_lowest(const char *spec)
{
	return version_parse(str_or(str_after(spec, ">="),
	                            str_or(str_after(spec, "=="), str_after(spec, "~="))));
}

/* If two specs overlap, they do so at one of their bounds or just above it. */
static bool meet_at_bound_of(const char *own, const char *other)
{
	for (const char *term = own; term; term = strpbrk(term + 1, ",|")) {
		const char *bound = term + strspn(term, ",|" SPEC_OPERATORS);
		int length = (int)strcspn(bound, ",|*");
		int numbers = (int)strspn(bound, "0123456789.!");
		char tries[2][MAX_SPEC + sizeof(".0.0.0.1")];

		snprintf(tries[0], sizeof(*tries), "%.*s",
		         length - (bound[length] == '*' && length), bound);
		snprintf(tries[1], sizeof(*tries), "%.*s.0.0.0.1",
		         numbers - (numbers && bound[numbers - 1] == '.'), bound);
		for (size_t i = 0; i < ARRAY_SIZE(tries); i++)
			if (spec_allows(other, tries[i]) && spec_allows(own, tries[i]))
				return true;
	}
	return false;
}

bool specs_meet(const char *a, const char *b)
{
	return (!*a && !*b) || strlen(a) > MAX_SPEC || strlen(b) > MAX_SPEC ||
	       (*a && meet_at_bound_of(a, b)) || (*b && meet_at_bound_of(b, a)) ||
	       (spec_allows(a, "0") && spec_allows(b, "0"));
}

/* Whether `other` is a bound of the same kind that allows less. */
static bool is_looser(const char *term, const char *other)
{
	size_t length = strspn(term, "<>=");

	if (!strchr("<>", *term) || strncmp(term, other, length) != 0 ||
	    strspn(other, "<>=") != length)
		return false;
	return pep440_compare(term + length, other + length) * (*term == '<' ? 1 : -1) > 0;
}

static const char *without_looser_terms(const char *spec)
{
	struct strlist terms = strlist_split(spec, ",");
	struct strlist kept = { 0 };

	/* This compares each term with every other. */
	if (terms.count > MAX_SPEC_TERMS)
		return spec;
	for_each (const char, term, terms) {
		bool is_needed = true;

		for_each (const char, other, terms)
			is_needed &= !is_looser(term, other);
		strlist_add_new(&kept, is_needed ? term : NULL);
	}
	return strlist_join(kept, ",");
}

const char *spec_and(const char *a, const char *b)
{
	struct strlist choices = { 0 };

	/* Alternatives multiply, so a result past the limit is cut short: it then allows more. */
	if (!*a || !*b || ((strchr(a, '|') || strchr(b, '|')) && strlen(a) + strlen(b) > MAX_SPEC))
		return *a ? a : b;
	for_each (const char, first, strlist_split(a, "|"))
		for_each (const char, second, strlist_split(b, "|"))
			list_add(&choices, without_looser_terms(str_fmt("%s,%s", first, second)));
	return strlist_join(choices, "|");
}
