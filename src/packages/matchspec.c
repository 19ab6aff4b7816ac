#include "packages/matchspec.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/pool.h"
#include "packages/spec.h"

#define VERSION_CHARACTERS PACKAGE_NAME_CHARACTERS "*+!"

enum {
	MAX_DEPTH = 16
};

/* One comparison, with an operator that means the same as in PEP 440; NULL if it is invalid. */
static const char *read_term(const char **at)
{
	const char *relation = str_ndup(*at, strspn(*at, SPEC_OPERATORS));
	const char *start = *at + strlen(relation);
	char *version = str_ndup(start, strspn(start, VERSION_CHARACTERS));
	size_t length = strlen(version);
	bool has_star = str_ends(version, "*");

	*at = start + length;
	if (!str_matches(version, "[0-9*]*") ||
	    (*relation && !str_matches(relation, "[<>=]|[<>=!~]=")))
		return NULL;
	if (!*relation && (length == 1 ? has_star : memchr(version, '*', length - 1) != NULL))
		return length == 1 ? "" : str_fmt("==%s", version);
	version[length - (has_star ? 1 + str_ends(version, ".*") : 0)] = '\0';
	if (!*version || strchr(version, '*') || str_has(version, "..") || str_ends(version, ".") ||
	    (*relation == '~' && has_star))
		return NULL;
	if (!*relation || str_eq(relation, "="))
		return str_fmt("==%s%s", version, has_star || *relation ? ".*" : "");
	return str_fmt("%s%s%s", relation, version, has_star && *relation == '!' ? ".*" : "");
}

static const char *read_alternatives(const char **at, int depth);

static const char *read_operand(const char **at, int depth)
{
	if (**at != '(')
		return read_term(at);
	++*at;

	const char *spec = depth < MAX_DEPTH ? read_alternatives(at, depth + 1) : NULL;

	return spec && *(*at)++ == ')' ? spec : NULL;
}

/* Brackets are multiplied out, so that the result is flat. */
static const char *read_alternatives(const char **at, int depth)
{
	struct strlist choices = { 0 };

	do {
		const char *all = "";

		do {
			const char *operand = read_operand(at, depth);

			if (!operand || strlen(all) + strlen(operand) > MAX_SPEC)
				return NULL;
			all = spec_and(all, operand);
		} while (**at == ',' && ++*at);
		list_add(&choices, all);
	} while (**at == '|' && ++*at);
	return strlist_has(choices, "") ? "" : strlist_join(choices, "|");
}

/* "=2.5" means any 2.5.x, except before a build string. */
static const char *read_versions(const char *text, bool has_build)
{
	const char *at = str_lower(strlist_join(strlist_split(text, " "), ""));
	const char *bare = at + strspn(at, "=");

	if (!*at)
		return "";
	if (bare > at && (strpbrk(bare, "=,|") ? !has_build && at[1] == '='
	                                       : has_build || at[1] == '=' || str_ends(at, "*")))
		at = bare;

	const char *spec = read_alternatives(&at, 0);

	return spec && !*at ? spec : NULL;
}

/* The build string follows the first space or = that belongs to no comparison. */
static const char *build_separator(const char *text)
{
	const char *last_operator = text;

	for (const char *at = text; (at = strpbrk(at, "-=,|<>~")); at++)
		last_operator = at;
	for (const char *at = last_operator; *at && at[1]; at++)
		if (at > text && strchr(" =", *at) && !strchr("=!|,<>~", at[-1]))
			return at;
	return strchr(text, '\0');
}

/* The value of KEY=VALUE or KEY='VALUE' in the brackets, or NULL. */
static const char *bracket_value(const char *brackets, const char *key)
{
	for (const char *at = brackets; (at = str_after(at, key));) {
		if (*at != '=' || !strchr("[, ", at[-1 - (int)strlen(key)]))
			continue;
		return at[1] && strchr("'\"", at[1]) ? str_until(at + 2, "'\"")
		                                     : str_until(at + 1, ", ]");
	}
	return NULL;
}

struct requirement *matchspec_parse(const char *text)
{
	const char *brackets = strchr(text, '[');
	const char *head = str_trim(str_until(text, "["));
	const char *start = strrchr(head, ':') ? str_after(head, "::") : head;

	if (!start || (!isalnum((unsigned char)*start) && *start != '_') ||
	    (brackets && !str_matches(str_trim(brackets), "?*=*]")))
		return NULL;

	const char *name = package_name_at(start);
	const char *rest = str_trim(start + strlen(name));
	const char *separator = build_separator(rest);
	const char *build = str_or(bracket_value(brackets, "build"),
	                           str_trim(separator + (*separator != '\0')));
	const char *spec =
		bracket_value(brackets, "version")
			? read_versions(bracket_value(brackets, "version"), false)
			: read_versions(str_ndup(rest, (size_t)(separator - rest)), *separator);

	if (!spec || strchr(build, ' ') || !strchr(" " SPEC_OPERATORS, start[strlen(name)]))
		return NULL;
	return MAKE(struct requirement, package_name_tidy(name), spec, name, .build = build);
}
