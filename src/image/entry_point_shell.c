/* Which files a shell reads, and which of their commands are sure to run. */
#include "image/entry_point_shell.h"

#include "base/bounds.h"
#include "base/path.h"
#include "image/shell_text.h"

#define OPENERS "if|case|for|select|while|until|{"
#define KEYWORDS OPENERS "|then|elif|else|do|!|time"
#define TESTS "test|[[]|[[][[]|command|type|hash|which|grep|pgrep|ping|nc|curl|false"

enum {
	MAX_LINE = 8 * KIB,
};

/* Where the reading of one text stands. */
struct flow {
	enum stake stake;  /* of the text as a whole */
	size_t last_chain; /* the first of the commands whose status is that of the text */
	int blocks, braces, brackets;
	bool follows_test, may_have_returned;
};

/* Counts the blocks, and returns the words of the command itself. */
static struct strlist past_keywords(struct flow *flow, struct strlist words)
{
	size_t at = 0;

	if (str_eq(strlist_first(words), "function") && strlist_has(words, "{")) {
		flow->blocks++;
		flow->braces++;
	}
	for (; at < words.count && str_matches(words.items[at], KEYWORDS "|" CLOSERS); at++) {
		const char *word = words.items[at];

		flow->blocks +=
			str_matches(word, OPENERS) - (flow->blocks && str_matches(word, CLOSERS));
		flow->braces += str_eq(word, "{") - (flow->braces && str_eq(word, "}"));
		if (str_matches(word, "for|case|select|" CLOSERS))
			return (struct strlist){ 0 };
	}
	return strlist_after(words, at);
}

/* The image's command is there to be run, also where a script does that in a branch. */
static enum stake stake_of(const struct shell *shell, const struct flow *flow,
                           const struct shell_command *command, size_t index)
{
	if (str_matches(command->text, "*$@*|*${@}*") && shell->may_take_arguments)
		return STAKE_NONE;
	if (str_matches(command->text, "exec \"$@\"|* exec \"$@\"|\"$@\""))
		return flow->stake;
	if (shell->may_not_run || command->joint == JOINT_OR)
		return STAKE_NONE;
	if (str_starts(command->text, "exec ") || index >= flow->last_chain ||
	    (shell->exits_on_error && command->joint == JOINT_END && !shell->has_unknown_functions))
		return flow->stake;
	return flow->stake ? STAKE_ASIDE : STAKE_NONE;
}

static void follow_one(struct shell *shell, struct flow *flow, const struct shell_command *command,
                       size_t index, bool is_in_doubt)
{
	struct strlist words = past_keywords(flow, shell_words(shell, command->text));
	const char *first = strlist_first(words);
	bool may_not_run = is_in_doubt || flow->blocks || flow->brackets || flow->follows_test ||
	                   flow->may_have_returned;

	shell->may_not_run = may_not_run;
	shell->stake = stake_of(shell, flow, command, index);
	if (first && command->joint == JOINT_OPEN)
		map_first_visit(&shell->functions, words.items[words.count - 1]);
	else if (first)
		shell_run(shell, words);

	/* A .bashrc returns early, unless the shell is interactive. */
	flow->may_have_returned |= str_eq(first, "return") && !flow->braces;
	flow->brackets +=
		(command->joint == JOINT_OPEN) - (flow->brackets && command->joint == JOINT_CLOSE);
	flow->follows_test =
		command->joint == JOINT_OR ||
		(command->joint != JOINT_END && (may_not_run || str_matches(first, TESTS)));
}

static size_t last_chain_of(struct shell_command_list commands)
{
	size_t at = commands.count ? commands.count - 1 : 0;

	while (at && (commands.items[at - 1]->joint == JOINT_AND ||
	              commands.items[at - 1]->joint == JOINT_PIPE))
		at--;
	return at;
}

static void follow_text(struct shell *shell, const char *text, enum stake stake)
{
	struct start_reader *reader = shell->reader;
	struct shell_command_list commands =
		shell_commands(reader_has_room(reader, strlen(text)) ? text : "");
	struct flow flow = { stake, .last_chain = last_chain_of(commands) };
	const char *first = strlist_first(shell->arguments);
	bool is_in_doubt = shell->may_not_run;

	shell->may_take_arguments |=
		first && str_has(text, first) && !fs_which(reader->machine, first);
	reader->nesting++;
	for (size_t i = 0; i < commands.count && !shell->has_ended; i++) {
		size_t length = strlen(commands.items[i]->text);

		reader->entry.is_cut_short |= length > MAX_LINE;
		if (reader_has_room(reader, shell->unexported.environment.count))
			follow_one(shell, &flow, commands.items[i], i, is_in_doubt);
	}
	reader->nesting--;
	shell->may_not_run = is_in_doubt;
}

void shell_read_file(struct shell *shell, const char *path, enum stake stake)
{
	struct start_reader *reader = shell->reader;
	const char *text = fs_read_text(reader->machine, path, MAX_TEXT_FILE);
	const char *caller = reader->script;

	reader->is_opaque |= !text;
	shell->has_unknown_functions |= !text;
	reader->script = path;
	if (str_has(text, "\r\n"))
		reader_note_fault(reader, fault_of_line_ends(path), stake);
	follow_text(shell, str_or(text, ""), stake);
	reader->script = caller;
}

void shell_read_each(struct shell *shell, const char *dir, const char *pattern)
{
	shell->has_read_more = true;
	for_each (const char, path,
	          dir ? fs_glob(shell->reader->machine, dir, pattern) : (struct strlist){ 0 })
		shell_read_file(shell, path, STAKE_NONE);
}

const char *script_on_path(struct machine *machine, const char *name)
{
	for_each (const char, dir, env_dirs(machine, "PATH"))
		if (!strchr(name, '/') && fs_exists(machine, path_join(dir, name)))
			return path_join(dir, name);
	return fs_absolute(machine, name);
}

static void log_in(struct shell *shell)
{
	struct machine *machine = shell->reader->machine;
	const char *home = env_get(machine, "HOME");
	bool has_own = fs_exists(machine, env_home_path(machine, ".bash_profile"));

	shell_read_each(shell, "/etc", "profile");
	shell_read_each(shell, "/etc/profile.d", "*.sh");
	shell_read_each(shell, home, has_own ? ".bash_profile" : ".profile");
}

/* Only bash looks for it on PATH too. */
static void follow_named_script(struct shell *shell, const char *name, enum stake stake)
{
	struct start_reader *reader = shell->reader;
	const char *path = fs_absolute(reader->machine, name);

	if (!fs_exists(reader->machine, path) && str_ends(shell->path, "/bash"))
		path = script_on_path(reader->machine, name);
	if (fs_exists(reader->machine, path))
		shell_read_file(shell, path, stake);
	else if (!reader->has_lost_cwd && !strchr(name, '$'))
		reader_note_fault(reader, fault_of_absence(path), stake);
}

void follow_shell(struct start_reader *reader, const char *path, struct strlist words,
                  enum stake stake)
{
	struct shell shell = { reader, .path = path };
	bool has_text = false;
	size_t at = 0;

	for (; at < words.count && str_matches(words.items[at], "[-+]*"); at++) {
		const char *option = words.items[at];
		bool is_short = !str_starts(option, "--");

		has_text |= is_short && strchr(option, 'c');
		shell.exits_on_error |= is_short && strchr(option, 'e');
		if (is_short ? strchr(option, 'l') != NULL : str_eq(option, "--login"))
			log_in(&shell);
		if (is_short && strchr(option, 'i'))
			shell_read_each(&shell, env_get(reader->machine, "HOME"), ".bashrc");
		at += is_short && str_ends(option, "o");
	}
	if (at >= words.count)
		return;
	shell.arguments = strlist_after(words, at + 1 + has_text);
	if (has_text)
		follow_text(&shell, words.items[at], stake);
	else
		follow_named_script(&shell, words.items[at], stake);
}
