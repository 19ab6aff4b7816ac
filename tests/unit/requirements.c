/* Answers the questions of tests/requirement_property.py: one on each line, with tabs between
 * words. */
#include <stdio.h>

#include "base/file.h"
#include "base/pool.h"
#include "packages/marker.h"
#include "packages/matchspec.h"
#include "packages/wheel.h"

/* KIND TEXT VERSION...: the name, the extras, the build, and a digit for each version. */
static const char *describe(struct requirement *requirement, struct strlist words)
{
	struct strbuf digits = { 0 };

	if (!requirement)
		return "invalid";
	strlist_sort(&requirement->extras);
	for (size_t i = 2; i < words.count; i++)
		strbuf_add_char(&digits,
		                requirement_allows(requirement, words.items[i]) ? '1' : '0');
	return str_fmt("%s|%s|%s|%s", requirement->name, strlist_join(requirement->extras, ","),
	               str_or(requirement->build, str_or(requirement->url, "")),
	               strbuf_text(&digits));
}

/* marker TEXT PROCESSOR PYTHON RELEASE VERSION EXTRA */
static const char *judge_marker(const char **word)
{
	static const char *const answers[] = {
		[NEVER] = "False", [POSSIBLY] = "unknown", [CERTAINLY] = "True"
	};
	struct marker_values values = { word[2], version_parse(word[3]), word[4], word[5],
		                        .extra = word[6] };
	struct error error = { 0 };
	enum truth truth = marker_holds(word[1], &values, &error);

	return error.message ? "invalid" : answers[truth];
}

/* wheel FILE PROCESSOR PYTHON GLIBC */
static const char *judge_wheel(const char **word)
{
	const struct wheel *wheel = wheel_at(word[1]);

	return wheel_suits_python(wheel, version_parse(word[3])) &&
	                       wheel_suits_system(wheel, word[2], version_parse(word[4]))
	               ? "True"
	               : "False";
}

static const char *answer(struct strlist words)
{
	const char *kind = words.items[0];

	if (str_eq(kind, "marker"))
		return judge_marker(words.items);
	if (str_eq(kind, "wheel"))
		return judge_wheel(words.items);
	return describe(
		(str_eq(kind, "conda") ? matchspec_parse : requirement_parse)(words.items[1]),
		words);
}

int main(void)
{
	struct strbuf input = { 0 };

	if (!fd_read_all(0, "standard input", (size_t)1 << 30, &input, NULL))
		return 2;
	for_each (const char, line, strlist_split(strbuf_text(&input), "\n"))
		puts(answer(strlist_fields(line, "\t")));
	pool_release();
	return 0;
}
