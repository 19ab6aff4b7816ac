/* The part of manifest.h that reads Poetry's tables. */
#include "packages/files/manifest.h"

#include "packages/spec.h"

/* ^0.2.3 allows 0.2.x, ^1.2 allows 1.x, and ~1.2.3 allows 1.2.x. */
static const char *range_from(char kind, const char *start)
{
	struct version end = version_parse(start);
	int at = kind == '~' && end.count > 1;

	while (kind == '^' && at + 1 < end.count && !end.part[at])
		at++;
	end.part[at]++;
	end.count = at + 1;
	return str_fmt(">=%s,<%s", str_replace(start, ".*", ""), version_text(end));
}

static const char *all_of(const char *constraint)
{
	struct strlist terms = { 0 };
	const char *relation = "";

	/* Spaces separate terms, and may also follow an operator. */
	for_each (const char, word, strlist_split(constraint, ", \t()")) {
		const char *term = str_fmt("%s%s", relation, word);

		relation = term[strspn(term, SPEC_OPERATORS "^")] ? "" : term;
		if (*relation || str_eq(term, "*"))
			continue;
		if (*term == '^' || (*term == '~' && term[1] != '='))
			term = range_from(*term, term + 1);
		else if (!strchr(SPEC_OPERATORS, *term) || (*term == '=' && term[1] != '='))
			term = str_fmt("==%s", term + (*term == '='));
		list_add(&terms, term);
	}
	return strlist_join(terms, ",");
}

const char *poetry_spec(const char *constraint)
{
	struct strlist choices = { 0 };

	for_each (const char, choice, strlist_split(constraint, "|"))
		list_add(&choices, all_of(choice));
	return strlist_join(choices, "|");
}

static bool applies(const struct package_listing *listing, const json_t *value)
{
	const char *python = tree_text(value, "python");
	const char *platform = tree_text(value, "platform");
	const char *own = version_text(version_first(listing->markers.python, 2));

	return (!platform || str_has(platform, "linux")) &&
	       (!python || !own || specs_meet(poetry_spec(python), str_fmt("==%s.*", own)));
}

/* pip's syntax has no "or", so of several ranges the last and newest stands for all. */
static bool add_dependency(const struct pyproject *project, const char *name, const json_t *value,
                           struct error *error)
{
	const char *spec = poetry_spec(
		str_or(json_string_value(value), str_or(tree_text(value, "version"), "")));
	struct requirement *entry = entry_parse(
		str_fmt("%s%s", name, strrchr(spec, '|') ? strrchr(spec, '|') + 1 : spec));

	if (!entry || entry->build || entry->url)
		return fail(error, "%s: cannot read the versions of %.60s", project->path, name);
	entry->marker = tree_text(value, "markers");
	add_tidy_names(&entry->extras, tree_texts(value, "extras"));
	return add_from_source(project, entry, value, error);
}

bool add_poetry_table(const struct pyproject *project, const json_t *table,
                      struct strlist optional_ones, struct error *error)
{
	for_each (const char, name, tree_keys(table, "")) {
		for_each (json_t, value, tree_items(json_object_get(table, name), "")) {
			bool is_wanted =
				json_is_true(tree_at(value, "optional"))
					? strlist_has(optional_ones, package_name_tidy(name))
					: !str_eq(name, "python");

			if (is_wanted && applies(project->listing, value) &&
			    !add_dependency(project, name, value, error))
				return false;
		}
	}
	return true;
}

/* A primary source replaces PyPI, unless PyPI is named as a source too. */
void add_poetry_indexes(struct index_settings *settings, const json_t *pyproject)
{
	bool has_pypi = false;

	for_each (json_t, source, tree_items(pyproject, "tool.poetry.source")) {
		const char *priority = str_or(tree_text(source, "priority"), "primary");
		const char *address = tree_text(source, "url");

		has_pypi |= !address;
		if (str_matches(priority, "supplemental|secondary") ||
		    json_is_true(tree_at(source, "secondary")))
			strlist_add(&settings->later, address);
		else if (!str_eq(priority, "explicit"))
			strlist_add(&settings->extra, address);
	}
	if (!has_pypi && settings->extra.count && tree_at(pyproject, "tool.poetry.source"))
		settings->main = settings->extra.items[0];
}
