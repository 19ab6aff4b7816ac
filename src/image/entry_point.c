#include "image/entry_point.h"

#include <elf.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "host/walk.h"

#define SHELLS "sh|bash|dash|zsh|ash"
#define SEARCH_PATHS "PATH|PYTHONPATH|LD_LIBRARY_PATH|LD_PRELOAD|CUDA_HOME|CUDA_PATH"

enum {
	MAX_SCRIPTS = 32
};

struct reader {
	struct machine *machine;
	struct entry_point entry;
	struct map scripts;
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

static const char *conda_environment(struct machine *machine, const char *name)
{
	if (!name || strchr(name, '/'))
		return name;
	for_each (const char, prefix, pythons_anywhere(machine))
		if (str_eq(name, "base") ? fs_exists(machine, path_join(prefix, "conda-meta")) &&
		                                   !str_has(prefix, "/envs/")
		                         : str_ends(prefix, str_fmt("/envs/%s", name)))
			return prefix;
	return NULL;
}

/* The environment that the command at those words activates, or NULL. */
static const char *environment_of(struct machine *machine, const char *const *words)
{
	const char *tool = path_name(words[0]);

	if (str_ends(words[0], "bin/activate") || str_eq(tool, "activate"))
		return str_or(conda_environment(machine, words[1]),
		              path_without_tail(words[0], "bin/activate"));
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		if (str_eq(tool, runners[i].tool) && str_eq(words[1], "run"))
			return str_or(env_get(machine, "UV_PROJECT_ENVIRONMENT"),
			              runners[i].environment);
	for (size_t i = 1; str_matches(tool, "conda|*mamba") && words[i]; i++)
		if (str_matches(words[i], "-n|--name|-p|--prefix"))
			return conda_environment(machine, words[i + 1]);
	return NULL;
}

static void follow_text(struct reader *reader, const char *text);

/* The interpreter of a script is the first word of its first line, or the one after env. */
static void follow_file(struct reader *reader, const char *path)
{
	char start[256];

	if (fs_read_start(reader->machine, path, start, sizeof(start)) <= 0)
		return;
	if (str_starts(start, ELFMAG)) {
		strlist_add_new(is_interpreter_name(path) ? &reader->entry.pythons
		                                          : &reader->entry.programs,
		                path);
		return;
	}

	const char *first =
		str_until(str_or(str_skip(start, "#!"), str_ends(path, "sh") ? "sh" : ""), "\n");
	bool is_shell = false;

	if (reader->scripts.count >= MAX_SCRIPTS || !map_first_visit(&reader->scripts, path))
		return;
	for_each (const char, word, strlist_split(first, " \t\r"))
		is_shell |= str_matches(path_name(word), SHELLS);
	follow_text(reader, is_shell ? fs_read_text(reader->machine, path, MAX_TEXT_FILE) : first);
}

/* A value that a command computes stays unknown. */
static void assign(struct reader *reader, const char *word, const char *line)
{
	const char *name = str_until(word, "=");

	if (str_has(line, "$(") || strchr(line, '`') || strchr(word, '$'))
		reader->entry.computed =
			str_matches(name, SEARCH_PATHS) ? name : reader->entry.computed;
	else
		env_put(reader->machine, name, str_after(word, "="));
}

/* A wrapper such as tini or gosu has the real command among its words, so each word is tried. */
static void follow_words(struct reader *reader, struct strlist words, const char *line)
{
	struct machine *machine = reader->machine;

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		const char *environment = environment_of(machine, words.items + i);

		if (environment)
			activate(reader, environment);
		else if (i && str_matches(words.items[i - 1], "-c|-[a-z]c") && !*line)
			follow_text(reader, word);
		else if (str_matches(word, "[A-Z_]*=*"))
			assign(reader, word, line);
		else if (i && str_eq(words.items[i - 1], "cd") && fs_is_dir(machine, word))
			machine->cwd = fs_absolute(machine, word);
		else if (*word && word[0] != '-' &&
		         !str_matches(path_name(word), "conda|*mamba|pip*"))
			follow_file(reader,
			            str_or(fs_which(machine, word), fs_absolute(machine, word)));
	}
}

static void follow_text(struct reader *reader, const char *text)
{
	for_each (const char, line, strlist_split(text, "\r\n;&|"))
		if (!str_matches(str_trim(line), "#*|echo *|printf *"))
			follow_words(reader, shell_split(env_expand(reader->machine, line)), line);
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
