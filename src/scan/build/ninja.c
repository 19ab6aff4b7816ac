#include "scan/build/ninja.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

#define NAME_CHARACTERS ALPHANUMERICS "_-"

struct reader {
	struct build_folder *build;
	struct map globals;
	struct map rules; /* name -> struct map of its variables, not yet expanded */
	struct map files_read;
	int depth; /* of the file that is being read */

	struct map *block;      /* the variables of the rule or edge that is being read; or NULL */
	const struct map *rule; /* of that edge; NULL within a rule */
};

static const char *value_of(const struct reader *reader, const char *name)
{
	const char *value = reader->rule ? map_get(reader->block, name) : NULL;

	return str_or(value, str_or(map_get(&reader->globals, name), ""));
}

/* `at` follows a dollar sign. Returns what follows the escape or the variable. */
static const char *expand_one(struct reader *reader, const char *at, struct strbuf *text)
{
	bool has_braces = *at == '{';
	size_t length = has_braces ? strcspn(++at, "}") : strspn(at, NAME_CHARACTERS);

	if (!length) {
		strbuf_add_bytes(text, at, *at != 0);
		return at + (*at != 0);
	}

	const char *value = value_of(reader, str_ndup(at, length));

	if (build_may_grow(reader->build, strlen(value)))
		strbuf_add(text, value);
	return at + length + (has_braces && at[length]);
}

/* Expands up to the first of `ends` that is not escaped, and moves `*at` there. */
static char *expand_until(struct reader *reader, const char **at, const char *ends)
{
	struct strbuf text = { 0 };

	while (**at && !strchr(ends, **at)) {
		if (**at == '$')
			*at = expand_one(reader, *at + 1, &text);
		else
			strbuf_add_char(&text, *(*at)++);
	}
	return text.data ? text.data : str_dup("");
}

static char *expand(struct reader *reader, const char *text)
{
	return expand_until(reader, &text, "");
}

static struct strlist read_paths(struct reader *reader, const char **at)
{
	struct strlist paths = { 0 };

	while (*(*at += strspn(*at, " ")) && !strchr(":|", **at))
		list_add(&paths, expand_until(reader, at, " :|"));
	return paths;
}

static void begin_edge(struct reader *reader, const char *at)
{
	static const struct map no_rule;
	struct strlist outputs = read_paths(reader, &at);

	expand_until(reader, &at, ":");
	at += strspn(at, ": ");

	const struct map *rule = map_get(&reader->rules, expand_until(reader, &at, " "));
	struct strlist inputs = read_paths(reader, &at);

	reader->rule = rule ? rule : &no_rule;
	reader->block = NEW(struct map);
	map_put(reader->block, "in", str_dup(shell_join(inputs)));
	map_put(reader->block, "out", str_dup(shell_join(outputs)));
}

/* Each edge repeats the text of its rule. */
static const char *expand_of_rule(struct reader *reader, const char *name)
{
	const char *text = str_or(map_get(reader->rule, name), "");

	return build_may_grow(reader->build, strlen(text)) ? expand(reader, text) : "";
}

/* Ninja writes a response file only while the command runs. */
static const char *with_response_file(struct reader *reader, const char *command)
{
	const char *word = str_fmt("@%s", expand_of_rule(reader, "rspfile"));
	const char *content = expand_of_rule(reader, "rspfile_content");

	for (const char *at = command; (at = str_after(at, word));)
		if (!build_may_grow(reader->build, strlen(content)))
			return "";
	return str_replace(command, word, content);
}

static void end_block(struct reader *reader)
{
	const struct map *rule = reader->rule;

	if (rule && map_get(rule, "command")) {
		const char *command = expand_of_rule(reader, "command");

		if (map_get(rule, "rspfile") && map_get(rule, "rspfile_content"))
			command = with_response_file(reader, command);
		build_add_line(reader->build, reader->build->dir, command);
	}
	reader->block = NULL;
	reader->rule = NULL;
}

static void assign(struct reader *reader, const char *line)
{
	const char *value = str_after(line, "=");
	bool is_lazy = reader->block && !reader->rule;

	if (!value)
		return;
	value += strspn(value, " ");
	map_put(reader->block ? reader->block : &reader->globals, str_trim(str_until(line, "=")),
	        is_lazy ? str_dup(value) : expand(reader, value));
}

/* A dollar sign at the end joins a line with the next. */
static const char *next_line(const char **at)
{
	struct strbuf line = { 0 };

	while (**at && **at != '\n') {
		size_t length = **at == '$' && (*at)[1] ? 2 : 1;

		if (str_starts(*at, "$\n"))
			length += strspn(*at + 2, " ");
		else
			strbuf_add_bytes(&line, *at, length);
		*at += length;
	}
	*at += **at != 0;
	return strbuf_text(&line);
}

static void read_file(struct reader *reader, const char *path);

static void read_line(struct reader *reader, const char *line)
{
	const char *included = str_or(str_skip(line, "include "), str_skip(line, "subninja "));

	if (line[strspn(line, " ")] == '#')
		return;
	if (line[0] != ' ')
		end_block(reader);
	if (included)
		read_file(reader,
		          path_join(reader->build->dir, expand(reader, str_trim(included))));
	else if (str_starts(line, "build "))
		begin_edge(reader, str_skip(line, "build "));
	else if (str_starts(line, "rule "))
		map_put(&reader->rules, str_trim(str_skip(line, "rule ")),
		        reader->block = NEW(struct map));
	else
		assign(reader, line);
}

static void read_file(struct reader *reader, const char *path)
{
	struct build_folder *build = reader->build;

	if (!map_first_visit(&reader->files_read, str_or(fs_real(build->machine, path), path)))
		return;
	if (reader->depth > MAX_BUILD_NESTING) {
		fail(&build->error, "%s: Ninja files are nested deeper than the limit of %d", path,
		     MAX_BUILD_NESTING);
		return;
	}
	reader->depth++;
	for (const char *at = build_file_text(build, path); !build->error.message && *at;)
		read_line(reader, next_line(&at));
	end_block(reader);
	reader->depth--;
}

void build_read_ninja(struct build_folder *build, const char *path)
{
	read_file(&(struct reader){ .build = build }, path);
}
