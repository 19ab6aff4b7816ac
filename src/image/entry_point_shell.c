/* What a shell does with a script: its variables, its blocks, and the files that it reads. */
#include "image/entry_point.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "image/shell_text.h"

#define OPENERS "if|case|for|select|while|until|{"
#define CLOSERS "fi|esac|done|}"
#define KEYWORDS OPENERS "|then|elif|else|do|!|time"
#define TESTS "test|[[]|[[][[]|command|type|hash|which|grep|pgrep|ping|nc|curl|false"

/* Those that change nothing that is followed here. */
#define OTHER_BUILTINS                                                                             \
	":|alias|bind|break|builtin|command|continue|echo|false|getopts|hash|kill|let|mapfile|"    \
	"popd|printf|pwd|read|readarray|shopt|test|trap|true|type|ulimit|umask|unalias|wait|"      \
	"[[]|[[][[]|" CLOSERS

enum {
	MAX_LINE = 8 * KIB, /* its variables multiply its length */
};

struct shell {
	struct start_reader *reader;
	const char *path;
	struct strlist arguments;
	struct machine unexported; /* only its variables are used */
	struct map functions;
	bool exits_on_error, exports_all;
	bool has_read_more; /* than its script */
	bool has_unknown_functions;
	bool may_take_arguments; /* as its own, and not as a command */
	bool has_ended;

	/* Of the present command. */
	enum stake stake;
	bool may_not_run;
};

static void follow_text(struct shell *shell, const char *text, enum stake stake);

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

/* Scripts extend a search path in several ways, all of which allow for one that is not set. */
static const char *expand(const struct machine *machine, const char *line)
{
	if (!strchr(line, '$'))
		return line;
	line = with_defaults(machine, line);
	for_each (const char, name, strlist_split(SEARCH_PATHS, "|")) {
		const char *plain = env_get(machine, name) ? str_fmt("${%s}", name) : "";

		for_each (const char, form, STRLIST(str_fmt("${%s}", name), str_fmt("$%s", name)))
			line = str_replace(line, form, plain);
		line = str_replace(line, str_fmt("${%s:+:%s}", name, plain),
		                   *plain ? str_fmt(":%s", plain) : "");
		line = str_replace(line, str_fmt("${%s:+%s:}", name, plain),
		                   *plain ? str_fmt("%s:", plain) : "");
	}
	return env_expand(machine, line);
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

static struct strlist words_of(const struct shell *shell, const char *text)
{
	struct machine seen = { 0 };
	struct strlist words = { 0 };

	if (strchr(text, '$')) {
		strlist_add_all(&seen.environment, shell->reader->machine->environment);
		strlist_add_all(&seen.environment, shell->unexported.environment);
	}
	if (!reader_has_room(shell->reader, growth_of(&seen, text)))
		return words;
	for_each (const char, word, shell_split(expand(&seen, text)))
		if (!str_matches(word, "$@|$[*]|${@}"))
			list_add(&words, word);
		else if (reader_has_room(shell->reader,
		                         strlen(strlist_join(shell->arguments, " "))))
			strlist_add_all(&words, shell->arguments);
	return words;
}

/* A value stays unknown if a command computes it, or if the assignment may not run. */
static void assign(struct shell *shell, const char *word, bool exports)
{
	struct start_reader *reader = shell->reader;
	const char *name = str_until(word, "=");
	const char *value = str_or(str_after(word, "="), env_get_raw(&shell->unexported, name));

	/* Debian's sets PATH in both branches of an if. */
	bool is_sure = !shell->may_not_run || str_eq(reader->script, "/etc/profile");

	if (!value) {
		reader_note_computed(reader, strchr(name, '$') ? "LD_LIBRARY_PATH" : "");
	} else if (!is_sure || strchr(value, '$')) {
		reader_note_computed(reader, name);
		env_put(&shell->unexported, name, UNKNOWN_OUTPUT);
	} else if (exports || shell->exports_all || env_get_raw(reader->machine, name)) {
		reader_set(reader, name, value);
	} else {
		env_put(&shell->unexported, name, value);
	}
}

static void do_export(struct shell *shell, struct strlist words)
{
	bool exports = str_eq(words.items[0], "export") || str_matches(words.items[1], "-*x*");

	for_each (const char, word, words_after(words, 1))
		assign(shell, word, exports);
}

static void do_unset(struct shell *shell, struct strlist words)
{
	for_each (const char, name, words_after(words, 1))
		if (env_get(shell->reader->machine, name))
			assign(shell, str_fmt("%s=", name), true);
}

static void do_set(struct shell *shell, struct strlist words)
{
	for_each (const char, word, words_after(words, 1)) {
		bool is_on = *word == '-';

		if (str_eq(word, "--")) {
			shell->may_take_arguments = true;
			return;
		}
		if (str_matches(word, "[-+]e*|[-+][a-zA-Z]*e*|errexit"))
			shell->exits_on_error = is_on || *word == 'e';
		if (str_matches(word, "[-+]a*|[-+][a-zA-Z]*a*|allexport"))
			shell->exports_all = is_on || *word == 'a';
	}
}

static void do_shift(struct shell *shell, struct strlist words)
{
	(void)words;
	shell->may_take_arguments = true;
}

static void do_cd(struct shell *shell, struct strlist words)
{
	struct start_reader *reader = shell->reader;
	const char *dir = words.items[1];

	if (!dir || !fs_is_dir(reader->machine, dir)) {
		reader->has_lost_cwd = true;
		return;
	}
	reader->has_lost_cwd = shell->may_not_run || (reader->has_lost_cwd && *dir != '/');
	reader->machine->cwd = fs_absolute(reader->machine, dir);
}

static void follow_file(struct shell *shell, const char *path, enum stake stake)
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

static void source_each(struct shell *shell, const char *dir, const char *pattern)
{
	shell->has_read_more = true;
	for_each (const char, path,
	          dir ? fs_glob(shell->reader->machine, dir, pattern) : (struct strlist){ 0 })
		follow_file(shell, path, STAKE_NONE);
}

static bool activates(struct shell *shell, struct strlist words)
{
	if (!follow_activation(shell->reader, words))
		return false;
	source_each(shell, env_get(shell->reader->machine, "CONDA_PREFIX"),
	            "etc/conda/activate.d/*.sh");
	return true;
}

static void refuse(struct shell *shell, const char *text, const char *advice)
{
	const char *place = str_or(shell->reader->script, "the image's command");

	reader_note_fault(shell->reader,
	                  MAKE(struct launch_fault, str_fmt("%s uses %s", place, text),
	                       .advice = str_fmt("in %s, %s", place, advice)),
	                  shell->stake);
}

/* A script that is read need not be executable. */
static const char *script_on_path(struct machine *machine, const char *name)
{
	for_each (const char, dir, env_dirs(machine, "PATH"))
		if (!strchr(name, '/') && fs_exists(machine, path_join(dir, name)))
			return path_join(dir, name);
	return fs_absolute(machine, name);
}

static void do_source(struct shell *shell, struct strlist words)
{
	struct start_reader *reader = shell->reader;
	const char *name = words.items[1];

	if (str_eq(words.items[0], "source") &&
	    str_ends(fs_real(reader->machine, shell->path), "/dash")) {
		refuse(shell, str_fmt("`source`, which %s does not know", shell->path),
		       "write `.` in place of `source`");
		return;
	}
	shell->has_read_more = true;
	if (!name || activates(shell, words_after(words, 1)))
		return;
	name = script_on_path(reader->machine, name);
	if (!fs_exists(reader->machine, name) && !name[strspn(name, PLAIN_NAME)] &&
	    !reader->has_lost_cwd && !str_ends(name, "/activate"))
		reader_note_fault(reader, fault_of_absence(name), shell->stake);
	follow_file(shell, name, STAKE_NONE);
}

static void do_eval(struct shell *shell, struct strlist words)
{
	(void)words;
	shell->has_read_more = shell->has_unknown_functions = shell->reader->is_opaque = true;
}

static void do_exit(struct shell *shell, struct strlist words)
{
	(void)words;
	shell->has_ended |= !shell->may_not_run;
}

static void do_exec(struct shell *shell, struct strlist words)
{
	if (str_matches(words.items[1], "*[<>]*"))
		return;
	shell->reader->has_own_job &= shell->may_not_run;
	follow_command(shell->reader, words_after(words, 1), shell->stake);
	shell->has_ended |= !shell->may_not_run && words.count > 1;
}

/* To activate, conda has to be a function of the shell, which its hook defines. */
static void do_conda(struct shell *shell, struct strlist words)
{
	if (!str_eq(words.items[1], "activate"))
		follow_command(shell->reader, words, shell->stake);
	else if (shell->has_read_more)
		shell->reader->is_opaque |= !activates(shell, words);
	else
		refuse(shell, str_fmt("`%s activate` in a shell without its hook", words.items[0]),
		       str_fmt("first run: eval \"$(%s)\"",
		               str_eq(words.items[0], "conda")
		                       ? "conda shell.posix hook"
		                       : str_fmt("%s shell hook -s posix", words.items[0])));
}

static void do_function(struct shell *shell, struct strlist words)
{
	map_first_visit(&shell->functions, str_or(words.items[1], ""));
}

static const struct {
	const char *names;
	void (*run)(struct shell *shell, struct strlist words);
} builtins[] = {
	{ "export|declare|typeset|readonly|local", do_export },
	{ "unset", do_unset },
	{ "set", do_set },
	{ "shift", do_shift },
	{ "cd|pushd", do_cd },
	{ "source|.", do_source },
	{ "eval", do_eval },
	{ "exit", do_exit },
	{ "exec", do_exec },
	{ "conda|mamba|micromamba", do_conda },
	{ "function", do_function },
	{ OTHER_BUILTINS "|return", NULL },
};

static void run_words(struct shell *shell, struct strlist words)
{
	bool only_assigns = true;

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (!str_matches(words.items[0], builtins[i].names))
			continue;
		if (builtins[i].run)
			builtins[i].run(shell, words);
		return;
	}
	for_each (const char, word, words)
		only_assigns &= str_matches(word, ASSIGNMENT);
	if (only_assigns)
		for_each (const char, word, words)
			assign(shell, word, false);
	else if (!map_get(&shell->functions, words.items[0]))
		follow_command(shell->reader, words, shell->stake);
}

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
	return words_after(words, at);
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
	struct strlist words = past_keywords(flow, words_of(shell, command->text));
	const char *first = strlist_first(words);
	bool may_not_run = is_in_doubt || flow->blocks || flow->brackets || flow->follows_test ||
	                   flow->may_have_returned;

	shell->may_not_run = may_not_run;
	shell->stake = stake_of(shell, flow, command, index);
	if (first && command->joint == JOINT_OPEN)
		map_first_visit(&shell->functions, words.items[words.count - 1]);
	else if (first)
		run_words(shell, words);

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

static void log_in(struct shell *shell)
{
	struct machine *machine = shell->reader->machine;
	const char *home = env_get(machine, "HOME");
	bool has_own = fs_exists(machine, env_home_path(machine, ".bash_profile"));

	source_each(shell, "/etc", "profile");
	source_each(shell, "/etc/profile.d", "*.sh");
	source_each(shell, home, has_own ? ".bash_profile" : ".profile");
}

/* Only bash looks for it on PATH too. */
static void follow_named_script(struct shell *shell, const char *name, enum stake stake)
{
	struct start_reader *reader = shell->reader;
	const char *path = fs_absolute(reader->machine, name);

	if (!fs_exists(reader->machine, path) && str_ends(shell->path, "/bash"))
		path = script_on_path(reader->machine, name);
	if (fs_exists(reader->machine, path))
		follow_file(shell, path, stake);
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
			source_each(&shell, env_get(reader->machine, "HOME"), ".bashrc");
		at += is_short && str_ends(option, "o");
	}
	if (at >= words.count)
		return;
	shell.arguments = words_after(words, at + 1 + has_text);
	if (has_text)
		follow_text(&shell, words.items[at], stake);
	else
		follow_named_script(&shell, words.items[at], stake);
}
