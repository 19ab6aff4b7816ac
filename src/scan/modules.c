/* The installs that modulefiles name. The files are read as text, never evaluated. */
#include "scan/scan.h"

#include <ctype.h>

#include "base/path.h"
#include "base/text.h"

#define MODULE_NAMES "*cud*|nvhpc*"

static void add_files(struct machine *machine, const char *path, int depth, struct strlist *files)
{
	if (!fs_is_dir(machine, path))
		list_add(files, path);
	else if (depth < 3)
		for_each (const char, entry, fs_glob(machine, path, "*"))
			add_files(machine, entry, depth + 1, files);
}

struct strlist module_files_available(struct machine *machine)
{
	struct strlist files = { 0 };
	struct strlist dirs = env_dirs(machine, "MODULEPATH");

	strlist_add_all_new(
		&dirs, STRLIST("/etc/modulefiles", "/usr/share/modulefiles", "/opt/modulefiles"));
	for_each (const char, dir, dirs)
		for_each (const char, entry, fs_glob(machine, dir, "*"))
			if (module_is_relevant(path_name(entry)))
				add_files(machine, entry, 0, &files);
	return files;
}

bool module_is_relevant(const char *name)
{
	return str_matches(str_lower(name), MODULE_NAMES);
}

/* Tcl: the word with $name and ${name} replaced. */
static const char *substitute(const char *word, const struct map *variables)
{
	struct strbuf result = { 0 };

	while (*word) {
		if (*word != '$') {
			strbuf_add_char(&result, *word++);
			continue;
		}

		bool braced = word[1] == '{';
		const char *name = word + 1 + braced;

		for (word = name; isalnum((unsigned char)*word) || *word == '_';)
			word++;
		strbuf_add(&result,
		           str_or(map_get(variables, str_ndup(name, (size_t)(word - name))), "?"));
		word += braced && *word == '}';
	}
	return strbuf_text(&result);
}

static const char *read_tcl_line(const char *line, struct map *variables)
{
	struct strlist words = shell_split(line);

	if (words.count < 3)
		return NULL;

	const char *last = words.items[words.count - 1];
	char *value =
		str_dup(last[0] == '{' ? str_until(last + 1, "}") : substitute(last, variables));

	if (str_eq(words.items[0], "set"))
		map_put(variables, words.items[1], value);
	return str_matches(words.items[0], "set|setenv|prepend-path|append-path") ? value : NULL;
}

/* Lua: strings and variables, joined by `..` or by the commas of pathJoin(). */
static char *evaluate_lua(const char *at, const struct map *variables)
{
	struct strbuf value = { 0 };

	while (*at) {
		bool quoted = *at == '"' || *at == '\'';
		size_t length = quoted ? strcspn(at + 1, "\"'") : strcspn(at, " \t.,()\"'");

		if (quoted)
			strbuf_add_bytes(&value, at + 1, length);
		else if (length)
			strbuf_add(&value, str_or(map_get(variables, str_ndup(at, length)), ""));
		else if (*at == ',')
			strbuf_add_char(&value, '/');
		at += quoted ? length + 1 + (at[length + 1] != '\0') : length + !length;
	}
	return str_dup(strbuf_text(&value));
}

static const char *read_lua_line(const char *line, struct map *variables)
{
	const char *statement = str_trim(str_or(str_skip(line, "local "), line));
	const char *sign = strpbrk(statement, "=(");

	if (sign && *sign == '=') {
		char *value = evaluate_lua(sign + 1, variables);

		map_put(variables, str_trim(str_ndup(statement, (size_t)(sign - statement))),
		        value);
		return value;
	}
	if (!str_matches(statement, "setenv*,*|pushenv*,*|prepend_path*,*|append_path*,*"))
		return NULL;
	return evaluate_lua(strchr(statement, ',') + 1, variables);
}

struct strlist module_paths_in(const char *text, bool is_lua)
{
	struct strlist paths = { 0 };
	struct map variables = { 0 };

	for_each (const char, line, strlist_split(text, "\r\n")) {
		const char *value =
			(is_lua ? read_lua_line : read_tcl_line)(str_trim(line), &variables);

		for_each (const char, entry, strlist_split(value, ":"))
			if (entry[0] == '/' &&
			    !str_matches(entry, "/|/usr|/usr/*bin|*/man|*/pkgconfig"))
				strlist_add_new(&paths, path_tidy(entry));
	}
	return paths;
}
