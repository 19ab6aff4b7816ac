#include "emit/constraints.h"

#include "base/splice.h"
#include "base/text.h"
#include "base/tree.h"
#include "plan/exclusions.h"

/* In a file of the user's, our lines are known by these words, so they must not change. */
#define LINE_MARK "# cudacfg: "
#define UV_KEY "constraint-dependencies"

static const char *one_line(const char *text)
{
	return str_replace(text_printable(text), "\n", " ");
}

static const char *requirement_of(const struct exclusion *exclusion, const char *gap)
{
	return str_fmt("%s%s%s", str_replace(exclusion->name, "_", "-"), gap, exclusion->spec);
}

const char *constraints_for_pip(const struct target *target, const char *old, const char *path,
                                struct error *error)
{
	struct exclusion_list exclusions = exclusions_for(target, false);
	struct strbuf text = { 0 };

	(void)old, (void)path, (void)error;
	strbuf_addf(&text, "%s# For %s. %s\n", format_mark(), one_line(target_label(target)),
	            exclusions.count ? "Each line shuts out releases that are known to fail there."
	                             : "No release is known to fail there.");
	for_each (struct exclusion, exclusion, exclusions)
		strbuf_addf(&text, "%-32s # %s\n", requirement_of(exclusion, ""),
		            one_line(exclusion->reason));
	return strbuf_text(&text);
}

/* micromamba refuses a comment on a line of its own, so the file has no heading. */
const char *constraints_for_conda(const struct target *target, const char *old, const char *path,
                                  struct error *error)
{
	struct strbuf text = { 0 };

	(void)path, (void)error;
	for_each (const char, line, strlist_split(old, "\n"))
		if (!str_has(line, LINE_MARK))
			strbuf_addf(&text, "%s\n", line);
	for_each (struct exclusion, exclusion, exclusions_for_conda(target))
		strbuf_addf(&text, "%s " LINE_MARK "%s\n", requirement_of(exclusion, " "),
		            one_line(exclusion->reason));
	return strbuf_text(&text);
}

static const char *without_our_lines(const char *text)
{
	const struct toml_value *array = toml_value_at(text, "tool.uv." UV_KEY);

	for (size_t i = array ? array->members.count : 0; i-- > 0;) {
		const struct toml_value *item = array->members.items[i];

		if (str_has(str_until(text + item->end, "\n"), LINE_MARK))
			text = splice_lines_out(text, item->start, item->end);
	}
	return text;
}

/* `uv lock` reads constraints only from the project's own file. Other systems keep their choice. */
const char *constraints_for_uv(const struct target *target, const char *old, const char *path,
                               struct error *error)
{
	const char *text = text_decode(old, strlen(old), path, error);
	struct strbuf lines = { 0 };

	if (!text || !tree_from_toml(text, path, error))
		return NULL;
	for_each (struct exclusion, exclusion, exclusions_for(target, false))
		strbuf_addf(&lines, "\n    \"%s; sys_platform == 'linux'\", " LINE_MARK "%s",
		            requirement_of(exclusion, ""), one_line(exclusion->reason));
	text = without_our_lines(text);
	if (!toml_value_at(text, "tool.uv." UV_KEY))
		text = toml_set_in(text, "tool.uv", UV_KEY, "[\n]");

	const struct toml_value *array = toml_value_at(text, "tool.uv." UV_KEY);

	if (!array || array->kind != TOML_ARRAY) {
		fail(error, "%s: cannot add to " UV_KEY "; make it an array below [tool.uv]", path);
		return NULL;
	}

	size_t at = array->start + 1;

	if (lines.length && !strchr("\r\n", text[at]))
		strbuf_add(&lines, "\n    ");
	return str_fmt("%s%s", str_starts(old, UTF8_BOM) ? UTF8_BOM : "",
	               splice(text, at, at, strbuf_text(&lines)));
}
