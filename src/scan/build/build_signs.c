#include "scan/build/build_signs.h"

#include <ctype.h>
#include <unistd.h>

#include "base/bounds.h"
#include "catalog/builds.h"
#include "host/watch.h"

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

static const char *start_of_file(struct machine *machine, const char *path, size_t size)
{
	struct stat status;
	struct strbuf text = { 0 };
	int fd = path ? fs_open(machine, fs_absolute(machine, path), &status) : -1;

	if (fd < 0)
		return "";
	if (size > (size_t)status.st_size)
		size = (size_t)status.st_size;

	ssize_t length = watched_pread(fd, strbuf_reserve(&text, size), size, 0);

	close(fd);
	text.data[length > 0 ? length : 0] = '\0';
	return text.data;
}

/* The text of the script that a word of the command names, or "". */
static const char *script_named(struct machine *machine, const char *word, bool is_program)
{
	const char *path = is_program && !strchr(word, '/') ? fs_which(machine, word) : word;

	return str_matches(word, "*.sh|*.bash|*.py|*.pl|*.rb|*.lua|*.jl") ||
	                       str_eq(start_of_file(machine, path, strlen("#!")), "#!")
	               ? start_of_file(machine, path, SCRIPT_START)
	               : "";
}

bool looks_like_build(struct machine *machine, struct strlist command)
{
	struct map tools = { 0 };

	add_signs(&tools, build_facts()->tools);

	struct map all = map_copy(&tools);

	add_signs(&all, build_facts()->words);
	for_each (const char, word, command)
		if (has_sign(&all, word))
			return true;
	for_each (const char, word, command) {
		const char *script = script_named(machine, word, word == command.items[0]);
		bool is_shell = str_ends(word, "sh") ||
		                str_matches(str_until(script, "\n"), "#!*sh|#!*sh *");

		if (has_sign(is_shell ? &all : &tools, script))
			return true;
	}
	return false;
}
