#include "plan/spec.h"

#include "base/bounds.h"
#include "base/pool.h"

/* A post-release counts as a fourth number. */
static const char *with_post_as_number(const char *text)
{
	return str_has(text, ".post") ? str_replace(text, ".post", ".") : text;
}

struct version release_number(const char *version)
{
	return version_parse(with_post_as_number(version));
}

static bool is_plain(const char *spec)
{
	return !spec[strspn(spec, "0123456789.,<>=!~*")];
}

static bool allows_number(const char *spec, struct version version)
{
	if (is_plain(spec))
		return !*spec || version_matches(version, spec);
	return requirement_allows(&(struct requirement){ .spec = with_post_as_number(spec) },
	                          version_label(version));
}

bool spec_allows(const char *spec, const char *version)
{
	return allows_number(spec, release_number(version));
}

/* If two ranges overlap, they do so at one of their bounds, just above it, or below them all. */
static bool meets_at_bound_of(const char *own, const char *other)
{
	for (const char *term = own; term; term = strpbrk(term + 1, ",|")) {
		struct version tries[] = { release_number(strpbrk(term, "0123456789")),
			                   { .count = 0 },
			                   { .count = 1 } };

		tries[1] = tries[0];
		tries[1].count = VERSION_PARTS;
		tries[1].part[VERSION_PARTS - 1]++;
		for (size_t i = 0; i < ARRAY_SIZE(tries); i++)
			if (allows_number(other, tries[i]) && allows_number(own, tries[i]))
				return true;
	}
	return false;
}

bool specs_meet(const char *a, const char *b)
{
	return !*a || !*b || str_eq(a, b) || meets_at_bound_of(a, b) || meets_at_bound_of(b, a);
}

bool spec_can_hold(const char *spec)
{
	return !*spec || meets_at_bound_of(spec, "");
}

static bool is_looser(const char *term, const char *other)
{
	size_t length = strspn(term, "<>=");
	int order = version_compare(release_number(term + length),
	                            release_number(other + strspn(other, "<>=")));

	if (!strchr("<>", term[0]) || strncmp(term, other, length) != 0 ||
	    strspn(other, "<>=") != length)
		return false;
	return term[0] == '<' ? order > 0 : order < 0;
}

const char *spec_and(const char *a, const char *b)
{
	if (!*a || !*b)
		return *a ? a : b;

	struct strlist terms = strlist_split(a, ",");
	struct strlist kept = { 0 };

	strlist_add_all_new(&terms, strlist_split(b, ","));
	/* Each term is compared with every other, here and wherever the result goes. */
	if (terms.count > MAX_SPEC_TERMS)
		return a;
	for_each (const char, term, terms) {
		bool is_needed = true;

		for_each (const char, other, terms)
			is_needed &= !is_looser(term, other);
		strlist_add(&kept, is_needed ? term : NULL);
	}
	return strlist_join(kept, ",");
}

const char *spec_among(struct requirement_list requirements, const char *name)
{
	const char *spec = NULL;
	struct map seen = { 0 };

	for_each (struct requirement, requirement, requirements)
		if (str_eq(requirement->name, name) && seen.count < MAX_SPEC_TERMS &&
		    map_first_visit(&seen, requirement->spec))
			spec = spec ? spec_and(spec, requirement->spec) : requirement->spec;
	return spec;
}
