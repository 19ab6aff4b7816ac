#include "scan/build/build_signs.h"

#include <ctype.h>

#include "base/bounds.h"
#include "catalog/builds.h"

#define WORD_LETTERS ALPHANUMERICS "_+"

enum {
	LONGEST_SIGN = 16,
	SCRIPT_START = 64 * KIB, /* as much of a script as is read */
};

static void add_signs(struct map *signs, const char *words)
{
	for_each (const char, word, strlist_split(words, " "))
		map_first_visit(signs, word);
}

static bool is_sign(const struct map *signs, const char *word, size_t length)
{
	char plain[LONGEST_SIGN + 1] = "";

	while (length && isdigit((unsigned char)word[length - 1]))
		length--;
	for (size_t i = 0; length <= LONGEST_SIGN && i < length; i++)
		plain[i] = (char)tolower((unsigned char)word[i]);
	return map_get(signs, plain);
}

/* Comments, options and the names of folders, as in build/app, say nothing. */
static bool has_sign(const struct map *signs, const char *text)
{
	for (const char *at = text; *at;) {
		size_t length = strspn(at, WORD_LETTERS);

		if (strchr("#-", *at) && (at == text || isspace((unsigned char)at[-1])))
			length = strcspn(at, *at == '#' ? "\n" : " \t\n=");
		else if (length && at[length] != '/' && is_sign(signs, at, length))
			return true;
		at += length ? length : 1;
	}
	return false;
}

/* Reads the start of the script that a word of the command names; false if it names none. */
static bool read_script(struct machine *machine, const char *word, bool is_program, char *text)
{
	const char *path = is_program && !strchr(word, '/') ? fs_which(machine, word) : word;

	if (fs_read_start(machine, path, text, sizeof("#!")) <= 0)
		return false;
	return (str_eq(text, "#!") || str_matches(word, "*.sh|*.bash|*.py|*.pl|*.rb|*.lua|*.jl")) &&
	       fs_read_start(machine, path, text, SCRIPT_START) > 0;
}

bool looks_like_build(struct machine *machine, struct strlist command)
{
	struct map tools = { 0 };
	char script[SCRIPT_START];

	add_signs(&tools, build_facts()->tools);

	struct map all = map_copy(&tools);

	add_signs(&all, build_facts()->words);
	for_each (const char, word, command)
		if (has_sign(&all, word))
			return true;
	for_each (const char, word, command) {
		if (!read_script(machine, word, word == command.items[0], script))
			continue;

		bool is_shell = str_ends(word, "sh") ||
		                str_matches(str_until(script, "\n"), "#!*sh|#!*sh *");

		if (has_sign(is_shell ? &all : &tools, script))
			return true;
	}
	return false;
}
