/* The words of a shell's command, with the variables and arguments that are known. */
#include "image/entry_point_shell.h"

#include "base/bounds.h"
#include "base/text.h"

/* Settles each ${NAME:-default} whose default has no braces of its own. */
static const char *with_defaults(const struct machine *machine, const char *line)
{
	struct strbuf result = { 0 };

	for (const char *at; (at = strstr(line, "${"));) {
		const char *name = str_ndup(at + 2, strspn(at + 2, ALPHANUMERICS "_"));
		const char *word = str_skip(at + 2 + strlen(name), ":-");
		const char *end = word ? word + strcspn(word, "{}") : NULL;
		bool is_plain = end && *end == '}' && !str_matches(name, "[0-9]*");

		strbuf_add_bytes(&result, line, (size_t)(at - line) + (is_plain ? 0 : 2));
		if (is_plain)
			strbuf_add(&result, env_get(machine, name)
			                            ? str_fmt("${%s}", name)
			                            : str_ndup(word, (size_t)(end - word)));
		line = is_plain ? end + 1 : at + 2;
	}
	strbuf_add(&result, line);
	return strbuf_text(&result);
}

/* Writes each $NAME as ${NAME}, so that no name is taken for the start of a longer one. */
static const char *with_braces(const char *line)
{
	struct strbuf result = { 0 };

	for (const char *at; (at = strchr(line, '$'));) {
		size_t length = strspn(++at, ALPHANUMERICS "_");

		strbuf_add_bytes(&result, line, (size_t)(at - line));
		if (length)
			strbuf_add(&result, str_fmt("{%.*s}", (int)length, at));
		line = at + length;
	}
	strbuf_add(&result, line);
	return strbuf_text(&result);
}

/* Scripts extend a search path in several ways, all of which allow for one that is not set. */
static const char *with_plain_variables(const struct machine *machine, const char *line)
{
	if (!strchr(line, '$'))
		return line;
	line = with_braces(with_defaults(machine, line));
	for_each (const char, name, strlist_split(SEARCH_PATHS, "|")) {
		const char *plain = env_get(machine, name) ? str_fmt("${%s}", name) : "";

		line = str_replace(line, str_fmt("${%s}", name), plain);
		line = str_replace(line, str_fmt("${%s:+:%s}", name, plain),
		                   *plain ? str_fmt(":%s", plain) : "");
		line = str_replace(line, str_fmt("${%s:+%s:}", name, plain),
		                   *plain ? str_fmt("%s:", plain) : "");
	}
	return line;
}

/* What the variables may add. It is asked beforehand, since each line can multiply a value. */
static size_t growth_of(const struct machine *machine, const char *text)
{
	size_t growth = 0;

	while ((text = strchr(text, '$'))) {
		text += 1 + (text[1] == '{');

		const char *name = str_ndup(text, strspn(text, ALPHANUMERICS "_"));

		growth += strnlen(str_or(env_get_raw(machine, name), ""), MAX_IMAGE_SCRIPTS);
	}
	return growth;
}

struct strlist shell_words(const struct shell *shell, const char *text)
{
	struct machine seen = { 0 };
	struct strlist words = { 0 };

	if (strchr(text, '$')) {
		strlist_add_all(&seen.environment, shell->reader->machine->environment);
		strlist_add_all(&seen.environment, shell->unexported.environment);
	}
	text = with_plain_variables(&seen, text);
	if (!reader_has_room(shell->reader, growth_of(&seen, text)))
		return words;
	for_each (const char, word, shell_split(env_expand(&seen, text)))
		if (!str_matches(word, "$@|$[*]|${@}"))
			list_add(&words, word);
		else if (reader_has_room(shell->reader,
		                         strlen(strlist_join(shell->arguments, " "))))
			strlist_add_all(&words, shell->arguments);
	return words;
}
