#include "packages/requirement.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/map.h"
#include "base/pool.h"
#include "packages/matchspec.h"
#include "packages/pep440.h"
#include "packages/spec.h"

#define SPACES " \t"

const char *package_name_at(const char *text)
{
	return str_ndup(text, strspn(text, PACKAGE_NAME_CHARACTERS));
}

const char *package_name_tidy(const char *name)
{
	char *tidy = str_lower(name);
	char *end = tidy;

	for (const char *at = tidy; *at; at++)
		if (!strchr("-_.", *at))
			*end++ = *at;
		else if (end == tidy || end[-1] != '_')
			*end++ = '_';
	*end = '\0';
	return tidy;
}

static bool is_name(const char *text)
{
	size_t length = strlen(text);

	return isalnum((unsigned char)*text) && strspn(text, PACKAGE_NAME_CHARACTERS) == length &&
	       !strchr(".-", text[length - 1]);
}

/* Returns what follows the extras, or NULL if they are invalid. */
static const char *read_extras(struct requirement *requirement, const char *at)
{
	const char *inside = str_trim(str_until(at + 1, "]"));

	for_each (const char, extra, strlist_fields(*inside ? inside : NULL, ",")) {
		if (!is_name(str_trim(extra)))
			return NULL;
		list_add(&requirement->extras, package_name_tidy(str_trim(extra)));
	}
	return str_after(at, "]");
}

/* Spaces may stand around a version but not inside it, and a comma may follow the last one. */
static const char *read_spec(const char *text)
{
	struct strlist terms = { 0 };

	if (str_matches(text, "(*)"))
		text = str_ndup(text + 1, strlen(text) - 2);

	struct strlist fields = strlist_fields(str_lower(text), ",");

	for (size_t i = 0; i < fields.count; i++) {
		const char *field = str_trim(fields.items[i]);
		int length = (int)strspn(field, SPEC_OPERATORS);
		const char *version = str_trim(field + length);
		const char *term =
			str_fmt("%.*s%s", length, field, version + (length < 3 && *version == 'v'));

		if (!*field && i + 1 == fields.count)
			break;
		if (strpbrk(term, SPACES "|()") ||
		    (length < 3 && !str_matches(version, "[0-9]*|v[0-9]*")) ||
		    !pep440_is_term(term))
			return NULL;
		list_add(&terms, term);
	}
	return strlist_join(terms, ",");
}

struct requirement *requirement_parse(const char *text)
{
	const char *at = text + strspn(text, SPACES);
	const char *name = package_name_at(at);
	struct requirement *requirement =
		MAKE(struct requirement, package_name_tidy(name), "", .written = name);

	at += strlen(name);
	at += strspn(at, SPACES);
	if (!is_name(name) || (*at == '[' && !(at = read_extras(requirement, at))))
		return NULL;
	at += strspn(at, SPACES);
	if (*at == '@') {
		at += 1 + strspn(at + 1, SPACES);
		requirement->url = str_until(at, SPACES);
		at += strlen(requirement->url);
	}

	const char *versions = str_trim(str_until(at, ";"));

	requirement->marker = str_after(at, ";");
	if (requirement->url)
		return *requirement->url && !*versions ? requirement : NULL;
	return (requirement->spec = read_spec(versions)) ? requirement : NULL;
}

void requirement_add(struct requirement_list *list, const char *name, const char *spec)
{
	list_add(list, MAKE(struct requirement, .name = name, .spec = spec));
}

const char *requirement_text(const struct requirement *requirement)
{
	return str_fmt("%s%s%s%s", str_replace(requirement->name, "_", "-"), requirement->spec,
	               requirement->tag ? "+" : "", str_or(requirement->tag, ""));
}

bool requirement_allows(const struct requirement *requirement, const char *version)
{
	return spec_holds(requirement->spec, version,
	                  requirement->build ? matchspec_term_allows : pep440_term_allows);
}

const struct requirement *requirement_on(struct requirement_list requirements, const char *name)
{
	name = package_name_tidy(name);
	for_each (struct requirement, requirement, requirements)
		if (str_eq(requirement->name, name))
			return requirement;
	return NULL;
}

/* PyPI drops the +cu121 from the version of a build, so only another tag tells of another build. */
static bool allows_build(const struct requirement *requirement, const char *version)
{
	const char *pin = spec_pin(requirement->spec);

	return requirement_allows(requirement,
	                          strchr(version, '+') || !str_has(pin, "+")
	                                  ? version
	                                  : str_fmt("%s%s", version, strchr(pin, '+')));
}

/* Of two extras that ask for different versions, nothing says which was installed. */
const struct requirement *requirement_broken(struct requirement_list requirements, const char *name,
                                             const char *version)
{
	const struct requirement *broken = NULL;
	bool is_allowed = false;

	for_each (struct requirement, requirement, requirements) {
		if (!str_eq(requirement->name, name))
			continue;
		if (allows_build(requirement, version))
			is_allowed |= requirement->is_optional;
		else if (!requirement->is_optional)
			return requirement;
		else
			broken = requirement;
	}
	return is_allowed ? NULL : broken;
}

const char *requirements_spec(struct requirement_list requirements, const char *name)
{
	const char *spec = NULL;
	struct map seen = { 0 };

	for_each (struct requirement, requirement, requirements)
		if (str_eq(requirement->name, name) && seen.count < MAX_SPEC_TERMS &&
		    map_first_visit(&seen, requirement->spec))
			spec = spec_and(str_or(spec, ""), requirement->spec);
	return spec;
}
