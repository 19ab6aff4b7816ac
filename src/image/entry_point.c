#include "image/entry_point.h"

#include <elf.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "host/walk.h"

#define SHELLS "sh|bash|dash|zsh|ash"
#define SEARCH_PATHS "PATH|PYTHONPATH|LD_LIBRARY_PATH|LD_PRELOAD|CUDA_HOME|CUDA_PATH"

/* Commands whose arguments are not started. */
#define BYSTANDERS                                                                                 \
	"#*|echo|printf|cat|ls|cp|mv|rm|ln|chmod|chown|ldd|which|type|command|test|[[]|[[][[]"

enum {
	MAX_NESTING = 16,
	MAX_LINE = 8 * KIB, /* its variables multiply its length */
};

struct reader {
	struct machine *machine;
	struct entry_point entry;
	struct map scripts;
	const char *script; /* that is being read, or NULL */
	int nesting;
	bool may_not_run; /* the present command */
	size_t work;
	struct strlist prefixes; /* of every Python */
	bool knows_prefixes;
};

/* The words after which a tool runs its command in an environment of the working folder. */
static const struct {
	const char *tool, *environment;
} runners[] = {
	{ "uv", ".venv" },
	{ "poetry", ".venv" },
	{ "pdm", ".venv" },
	{ "pipenv", ".venv" },
	{ "pixi", ".pixi/envs/default" },
};

static void note_python(void *context, const char *dir, const char *name, bool is_link)
{
	(void)is_link;
	if (str_matches(name, "python|python3") && str_ends(dir, "/bin") &&
	    !str_matches(dir, "*/pkgs/*|*/.cache/*|*-packages/*"))
		strlist_add_new(context, path_dir(str_dup(dir)));
}

static void pass_over(void *context, const char *dir)
{
	(void)context;
	(void)dir;
}

struct strlist pythons_anywhere(struct machine *machine)
{
	struct strlist prefixes = { 0 };

	fs_walk(machine, "/", &(struct walker){ note_python, pass_over, .context = &prefixes },
	        NULL);
	strlist_sort(&prefixes);
	return prefixes;
}

static void activate(struct reader *reader, const char *prefix)
{
	struct machine *machine = reader->machine;

	if (!prefix || !fs_is_dir(machine, prefix))
		return;
	prefix = fs_absolute(machine, prefix);
	env_put(machine, "PATH",
	        str_fmt("%s/bin:%s", prefix, str_or(env_get(machine, "PATH"), "")));
	env_put(machine,
	        fs_exists(machine, path_join(prefix, "conda-meta")) ? "CONDA_PREFIX"
	                                                            : "VIRTUAL_ENV",
	        prefix);
	list_add(&reader->entry.pythons, prefix);
}

static const char *conda_environment(struct reader *reader, const char *name)
{
	struct machine *machine = reader->machine;

	if (!name || strchr(name, '/'))
		return name;
	if (!reader->knows_prefixes)
		reader->prefixes = pythons_anywhere(machine);
	reader->knows_prefixes = true;
	for_each (const char, prefix, reader->prefixes)
		if (str_eq(name, "base") ? fs_exists(machine, path_join(prefix, "conda-meta")) &&
		                                   !str_has(prefix, "/envs/")
		                         : str_ends(prefix, str_fmt("/envs/%s", name)))
			return prefix;
	return NULL;
}

/* The environment that the command at those words activates, or NULL. */
static const char *environment_of(struct reader *reader, const char *const *words)
{
	const char *tool = path_name(words[0]);

	if (str_eq(tool, "activate"))
		return str_or(conda_environment(reader, words[1]),
		              path_without_tail(words[0], "bin/activate"));
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		if (str_eq(tool, runners[i].tool) && str_eq(words[1], "run"))
			return str_or(env_get(reader->machine, "UV_PROJECT_ENVIRONMENT"),
			              runners[i].environment);
	for (size_t i = 1; str_matches(tool, "conda|*mamba") && str_eq(words[1], "run") &&
	                   words[i] && i < MAX_NESTING;
	     i++)
		if (str_matches(words[i], "-n|--name|-p|--prefix"))
			return conda_environment(reader, words[i + 1]);
	return NULL;
}

static void follow_text(struct reader *reader, const char *text);

/* Returns whether it is Python, whose arguments start no other. A script's first line names its
 * interpreter. */
static bool follow_file(struct reader *reader, const char *path)
{
	const char *caller = reader->script;
	bool is_shell = false;
	char start[256];

	if (fs_read_start(reader->machine, path, start, sizeof(start)) <= 0)
		return false;
	if (str_starts(start, ELFMAG)) {
		strlist_add(is_interpreter_name(path) ? &reader->entry.pythons
		                                      : &reader->entry.programs,
		            path);
		return is_interpreter_name(path);
	}

	const char *first =
		str_until(str_or(str_skip(start, "#!"), str_ends(path, "sh") ? "sh" : ""), "\n");

	if (!map_first_visit(&reader->scripts, path))
		return false;
	for_each (const char, word, strlist_split(first, " \t\r"))
		is_shell |= str_matches(path_name(word), SHELLS);
	reader->script = path;
	follow_text(reader, is_shell ? fs_read_text(reader->machine, path, MAX_TEXT_FILE) : first);
	reader->script = caller;
	return false;
}

/* A value stays unknown if a command computes it, or if the assignment may not run. */
static void assign(struct reader *reader, const char *word, const char *line)
{
	const char *name = str_until(word, "=");

	if (reader->may_not_run || str_has(line, "$(") || strchr(line, '`') || strchr(word, '$')) {
		reader->entry.computed =
			str_matches(name, SEARCH_PATHS) ? name : reader->entry.computed;
		return;
	}
	env_put(reader->machine, name, str_after(word, "="));
	map_put(&reader->entry.setters, name,
	        str_dup(str_or(reader->script, "the image's command")));
}

static bool has_room(struct reader *reader, size_t work)
{
	reader->work += work + reader->machine->environment.count;
	reader->entry.is_cut_short |=
		reader->work >= MAX_IMAGE_SCRIPTS || reader->nesting >= MAX_NESTING;
	return !reader->entry.is_cut_short;
}

/* A wrapper such as tini or gosu has the real command among its words, so each word is tried. */
static void follow_words(struct reader *reader, struct strlist words, const char *line)
{
	struct machine *machine = reader->machine;

	for (size_t i = 0; i < words.count && has_room(reader, strlen(words.items[i])); i++) {
		const char *word = words.items[i];
		const char *before = i ? words.items[i - 1] : "";
		const char *environment = environment_of(reader, words.items + i);

		if (environment)
			activate(reader, environment);
		else if (str_matches(before, "-c|-[a-z]c|-[a-z][a-z]c"))
			follow_text(reader, word);
		else if (str_matches(word, "[A-Z_]*=*"))
			assign(reader, word, line);
		else if (str_eq(before, "cd") && fs_is_dir(machine, word))
			machine->cwd = fs_absolute(machine, word);
		else if (*word && word[0] != '-' &&
		         !str_matches(path_name(word), "conda|*mamba|pip|pip3*") &&
		         follow_file(reader,
		                     str_or(fs_which(machine, word), fs_absolute(machine, word))))
			return;
	}
}

/* Scripts extend a search path in several ways, all of which allow for one that is not set. */
static const char *expand(const struct machine *machine, const char *line)
{
	for_each (const char, name, strlist_split(strchr(line, '$') ? SEARCH_PATHS : NULL, "|")) {
		const char *plain = env_get(machine, name) ? str_fmt("${%s}", name) : "";

		for_each (const char, form,
		          STRLIST(str_fmt("${%s}", name), str_fmt("${%s:-}", name),
		                  str_fmt("$%s", name)))
			line = str_replace(line, form, plain);
		line = str_replace(line, str_fmt("${%s:+:%s}", name, plain),
		                   *plain ? str_fmt(":%s", plain) : "");
		line = str_replace(line, str_fmt("${%s:+%s:}", name, plain),
		                   *plain ? str_fmt("%s:", plain) : "");
	}
	return env_expand(machine, line);
}

/* After a test in the same line, as in a block, a command may not run. */
static void follow_line(struct reader *reader, const char *line, bool is_in_block)
{
	reader->may_not_run = is_in_block;
	for_each (const char, command, strlist_split(line, "&|")) {
		struct strlist words = shell_split(expand(reader->machine, command));
		size_t at = words.count > 1 &&
		            str_matches(words.items[0], "if|elif|then|else|do|while|!");

		if (words.count && str_matches(words.items[at], BYSTANDERS))
			reader->may_not_run |= !str_matches(words.items[at], "echo|printf");
		else
			follow_words(reader, words, command);
		reader->may_not_run |= str_has(line, "||");
	}
}

static void follow_text(struct reader *reader, const char *text)
{
	bool may_not_run = reader->may_not_run;
	int blocks = 0;

	reader->nesting++;
	for_each (const char, whole,
	          strlist_split(str_replace(str_or(text, ""), "\\\n", " "), "\r\n")) {
		for_each (const char, part,
		          strlist_split(*str_trim(whole) == '#' ? NULL : whole, ";")) {
			const char *line = str_trim(part);

			blocks +=
				str_matches(line, "if *|case *|for *|while *|until *|then if *|*{");
			reader->entry.is_cut_short |= strlen(line) > MAX_LINE;
			if (has_room(reader, strlen(line)))
				follow_line(reader, line, may_not_run || blocks > 0);
			blocks -= blocks &&
			          str_matches(line, "fi|esac|done|}|fi *|esac *|done *|} *");
		}
	}
	reader->nesting--;
	reader->may_not_run = may_not_run;
}

struct entry_point entry_point_of(const struct image *image)
{
	struct reader reader = { .machine = image->machine };
	struct strlist words = { 0 };

	strlist_add_all(&words, image->entry_point);
	strlist_add_all(&words, image->command);
	if (words.count && !fs_which(reader.machine, words.items[0]))
		reader.entry.missing = words.items[0];
	follow_words(&reader, words, "");
	return reader.entry;
}
