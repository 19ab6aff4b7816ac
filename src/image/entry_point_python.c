/* The Pythons that an entry point activates or starts. */
#include "image/entry_point.h"

#include "base/path.h"
#include "base/pool.h"
#include "host/walk.h"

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

static void activate(struct start_reader *reader, const char *prefix)
{
	struct machine *machine = reader->machine;

	prefix = fs_absolute(machine, prefix);
	env_put(machine, "PATH",
	        str_fmt("%s/bin:%s", prefix, str_or(env_get(machine, "PATH"), "")));
	env_put(machine,
	        fs_exists(machine, path_join(prefix, "conda-meta")) ? "CONDA_PREFIX"
	                                                            : "VIRTUAL_ENV",
	        prefix);
	list_add(&reader->entry.pythons, prefix);
}

static const char *conda_environment(struct start_reader *reader, const char *name)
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
static const char *environment_of(struct start_reader *reader, const char *const *words)
{
	const char *tool = path_name(words[0]);

	if (str_matches(tool, "conda|*mamba") && str_eq(words[1], "activate"))
		return conda_environment(reader, str_or(words[2], "base"));
	if (str_eq(tool, "activate"))
		return str_or(conda_environment(reader, words[1]),
		              path_without_tail(words[0], "bin/activate"));
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		if (str_eq(tool, runners[i].tool) && str_eq(words[1], "run"))
			return str_or(env_get(reader->machine, "UV_PROJECT_ENVIRONMENT"),
			              runners[i].environment);
	for (size_t i = 1; str_matches(tool, "conda|*mamba") && str_eq(words[1], "run") && words[i];
	     i++)
		if (str_matches(words[i], "-n|--name|-p|--prefix"))
			return conda_environment(reader, words[i + 1]);
	return NULL;
}

bool follow_activation(struct start_reader *reader, struct strlist words)
{
	const char *prefix = words.count ? environment_of(reader, words.items) : NULL;

	if (!prefix || !fs_is_dir(reader->machine, prefix))
		return false;
	activate(reader, prefix);
	return true;
}

void follow_python(struct start_reader *reader, const char *path, struct strlist arguments,
                   enum stake stake)
{
	size_t at = 0;

	list_add(&reader->entry.pythons, path);
	reader->entry.module = NULL;
	for (; at < arguments.count && *arguments.items[at] == '-'; at++) {
		if (str_matches(arguments.items[at], "-|-c|-[a-zA-Z]c"))
			return;
		at += str_matches(arguments.items[at], "-W|-X");
	}

	const char *job = at < arguments.count ? arguments.items[at] : NULL;
	bool is_module = job && at && str_matches(arguments.items[at - 1], "-m|-[a-zA-Z]m");

	reader->is_opaque |= is_module && str_matches(job, "pip|uv|venv");
	if (!job || job[strspn(job, PLAIN_NAME)] || (reader->has_lost_cwd && *job != '/'))
		return;
	if (is_module && stake == STAKE_JOB)
		reader->entry.module = job;
	else if (!is_module && !fs_exists(reader->machine, job))
		reader_note_fault(reader, fault_of_absence(fs_absolute(reader->machine, job)),
		                  stake);
}
