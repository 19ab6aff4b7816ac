#include "image/entry_point.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"

#define SHELLS "sh|bash|dash|zsh|ash"
#define INSTALLERS "pip|pip3*|uv|poetry|pdm|pipenv|pixi|conda|*mamba|apt|apt-get|dnf|yum|apk"

/* Commands whose arguments are not started; and those of them that may put a program in place. */
#define FILE_TOOLS "cp|mv|ln|install|chmod|chown|sed|dos2unix|tar|unzip|git|curl|wget|make"
#define BYSTANDERS FILE_TOOLS "|cat|ls|rm|mkdir|touch|ldd|which|grep|pgrep|pkill|find|tee|tail"

enum {
	MAX_NESTING = 32,
};

/* Programs that start the command among their words. For any other, each word is tried. */
static const struct wrapper {
	const char *names;
	const char *options;  /* that take no value */
	size_t operands;      /* before the command */
	const char *clearing; /* the words with which it drops the search paths; "*" for always */
} wrappers[] = {
	{ "env", "--|-S|-|-i", 0, "-|-i" },
	{ "tini|tini-static|dumb-init|catatonit|nohup|setsid", "--|-[gsv]|--single-child", 0, "" },
	{ "gosu|su-exec", "", 1, "" },
	{ "su|runuser", NULL, 0, "-|-l|--login" },
	{ "sudo", NULL, 0, "*" },
};

bool reader_has_room(struct start_reader *reader, size_t work)
{
	reader->work += work + reader->machine->environment.count;
	reader->entry.is_cut_short |=
		reader->work >= MAX_IMAGE_SCRIPTS || reader->nesting >= MAX_NESTING;
	return !reader->entry.is_cut_short;
}

/* The first fault that stops the job hides the later ones. */
void reader_note_fault(struct start_reader *reader, struct launch_fault *fault, enum stake stake)
{
	for_each (struct launch_fault, known, reader->entry.faults)
		if (!known->is_aside || stake != STAKE_JOB)
			return;
	if (!fault || stake == STAKE_NONE ||
	    (stake == STAKE_ASIDE && fault->is_absence && reader->is_opaque))
		return;
	fault->is_aside = stake == STAKE_ASIDE;
	fault->is_certain = !fault->may_be_mounted && !(reader->is_opaque && fault->is_absence) &&
	                    !reader->has_changed_files;
	list_add(&reader->entry.faults, fault);
}

void reader_set(struct start_reader *reader, const char *name, const char *value)
{
	if (!reader_has_room(reader, strlen(value)))
		return;
	env_put(reader->machine, name, value);
	list_unshare(&reader->entry.setters);
	list_add(&reader->entry.setters,
	         str_fmt("%s=%s", name, str_or(reader->script, "the image's command")));
}

const char *entry_point_setter(const struct entry_point *entry, const char *variable)
{
	const char *script = NULL;

	for_each (const char, setter, entry->setters)
		script = str_or(str_skip(setter, str_fmt("%s=", variable)), script);
	return script;
}

static struct inheritance inheritance_of(const struct start_reader *reader)
{
	return (struct inheritance){ reader->machine->environment, reader->entry.setters,
		                     reader->machine->cwd, reader->has_lost_cwd };
}

static void inherit(struct start_reader *reader, struct inheritance inheritance)
{
	reader->machine->environment = inheritance.environment;
	reader->machine->cwd = inheritance.cwd;
	reader->entry.setters = inheritance.setters;
	reader->has_lost_cwd = inheritance.has_lost_cwd;
}

/* The job is the last of the image's own programs, and not the `sleep` or `tail` after it. */
static void note_job(struct start_reader *reader, bool is_own)
{
	if (is_own || !reader->has_own_job)
		reader->job = inheritance_of(reader);
	reader->has_own_job |= is_own;
}

static void follow_program(struct start_reader *reader, struct strlist words, enum stake stake);

static void try_each_word(struct start_reader *reader, struct strlist words)
{
	for (size_t i = 0; i < words.count && reader_has_room(reader, 1); i++) {
		const char *word = words.items[i];

		if (i && str_matches(words.items[i - 1], "-c|-[a-z]c")) {
			follow_shell(reader, NULL, STRLIST("-c", word), STAKE_NONE);
		} else if (*word && fs_which(reader->machine, word)) {
			follow_program(reader, strlist_after(words, i), STAKE_NONE);
			return;
		}
	}
}

static void drop_search_paths(struct start_reader *reader, const char *program)
{
	const char *script = reader->script;

	reader->script = str_fmt("the command that %s starts", program);
	for_each (const char, name, strlist_split(SEARCH_PATHS, "|"))
		reader_set(reader, name,
		           str_eq(name, "PATH") ? "/usr/local/bin:/usr/bin:/bin" : "");
	reader->script = script;
}

static void follow_wrapper(struct start_reader *reader, const struct wrapper *wrapper,
                           struct strlist words, enum stake stake)
{
	size_t at = 1;

	for (size_t i = 1; i < words.count && i < 3; i++)
		if (str_matches(words.items[i], wrapper->clearing))
			drop_search_paths(reader, path_name(words.items[0]));
	while (at < words.count && str_matches(words.items[at], str_or(wrapper->options, "")))
		at++;
	if (wrapper->options && !str_starts(words.items[at], "-"))
		follow_command(reader, strlist_after(words, at + wrapper->operands), stake);
	else
		try_each_word(reader, strlist_after(words, at));
}

static void follow_binary(struct start_reader *reader, const char *path, struct strlist words,
                          enum stake stake)
{
	const char *name = path_name(path);

	note_job(reader, is_interpreter_name(path) || !str_matches(path, "/usr/*bin/*|/*bin/*"));
	if (is_interpreter_name(path)) {
		follow_python(reader, path, strlist_after(words, 1), stake);
		return;
	}
	if (str_matches(name, SHELLS)) {
		follow_shell(reader, path, strlist_after(words, 1), stake);
		return;
	}
	list_add(&reader->entry.programs, path);
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++) {
		if (str_matches(name, wrappers[i].names)) {
			follow_wrapper(reader, &wrappers[i], words, stake);
			return;
		}
	}
	reader->has_changed_files |= str_matches(name, FILE_TOOLS);
	if (!str_matches(name, BYSTANDERS))
		try_each_word(reader, strlist_after(words, 1));
}

/* Its own Python is not the job's. */
static void follow_installer(struct start_reader *reader, struct strlist words)
{
	reader->is_opaque = true;
	if (!str_eq(words.items[1], "run"))
		return;
	note_job(reader, follow_activation(reader, words));
	try_each_word(reader, strlist_after(words, 2));
}

static void follow_script(struct start_reader *reader, struct launch launch, struct strlist words,
                          enum stake stake)
{
	struct strlist whole = launch.interpreter.count ? launch.interpreter : STRLIST("/bin/sh");
	struct strlist callers = reader->running;

	/* A script may start itself again, as another user. */
	if (strlist_has(callers, launch.path))
		return;
	list_unshare(&reader->running);
	list_add(&reader->running, launch.path);
	list_add(&whole, launch.path);
	strlist_add_all(&whole, strlist_after(words, 1));
	if (reader_has_room(reader, whole.count))
		follow_program(reader, whole, stake);
	reader->running = callers;
}

/* The container toolkit mounts the driver's programs. */
static bool may_judge(const struct start_reader *reader, const char *name)
{
	return *name && !name[strspn(name, PLAIN_NAME)] &&
	       !str_starts(path_name(name), "nvidia-") &&
	       !(reader->has_lost_cwd && str_matches(name, "[!/]*/*"));
}

static void follow_program(struct start_reader *reader, struct strlist words, enum stake stake)
{
	struct launch launch = launch_program(reader->machine, words.items[0], !reader->nesting);

	if (may_judge(reader, words.items[0]))
		reader_note_fault(reader, launch.fault, stake);
	reader->nesting++;
	if (str_matches(path_name(words.items[0]), INSTALLERS))
		follow_installer(reader, words);
	else if (launch.is_binary)
		follow_binary(reader, launch.path, words, stake);
	else if (launch.path)
		follow_script(reader, launch, words, stake);
	else
		try_each_word(reader, strlist_after(words, 1));
	reader->nesting--;
}

void follow_command(struct start_reader *reader, struct strlist words, enum stake stake)
{
	struct inheritance before = inheritance_of(reader);

	for (; reader->nesting && words.count && str_matches(words.items[0], ASSIGNMENT);
	     words = strlist_after(words, 1))
		if (strchr(words.items[0], '$'))
			reader_note_computed(reader, str_until(words.items[0], "="));
		else
			reader_set(reader, str_until(words.items[0], "="),
			           str_after(words.items[0], "="));
	note_job(reader, false);
	if (words.count && reader_has_room(reader, words.count))
		follow_program(reader, words, stake);
	inherit(reader, before);
}

void reader_note_computed(struct start_reader *reader, const char *name)
{
	if (str_eq(name, "PATH"))
		reader->is_opaque = true;
	else if (str_matches(name, SEARCH_PATHS))
		reader->entry.computed = name;
}

struct entry_point entry_point_of(const struct image *image)
{
	struct start_reader reader = { .machine = image->machine };
	struct strlist words = { 0 };

	strlist_add_all(&words, image->entry_point);
	strlist_add_all(&words, image->command);
	follow_command(&reader, words, STAKE_JOB);
	inherit(&reader, reader.job);
	return reader.entry;
}
