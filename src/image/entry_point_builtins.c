/* What a shell's assignments and built-in commands change. */
#include "image/entry_point_shell.h"

#include "base/pool.h"
#include "image/shell_text.h"

/* Those that change nothing that is followed here. */
#define OTHER_BUILTINS                                                                             \
	":|alias|bind|break|builtin|command|continue|echo|false|getopts|hash|kill|let|mapfile|"    \
	"popd|printf|pwd|read|readarray|shopt|test|trap|true|type|ulimit|umask|unalias|wait|"      \
	"[[]|[[][[]|" CLOSERS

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

	for_each (const char, word, strlist_after(words, 1))
		assign(shell, word, exports);
}

static void do_unset(struct shell *shell, struct strlist words)
{
	for_each (const char, name, strlist_after(words, 1))
		if (env_get(shell->reader->machine, name))
			assign(shell, str_fmt("%s=", name), true);
}

static void do_set(struct shell *shell, struct strlist words)
{
	for_each (const char, word, strlist_after(words, 1)) {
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

static bool activates(struct shell *shell, struct strlist words)
{
	if (!follow_activation(shell->reader, words))
		return false;
	shell_read_each(shell, env_get(shell->reader->machine, "CONDA_PREFIX"),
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
	if (!name || activates(shell, strlist_after(words, 1)))
		return;
	name = script_on_path(reader->machine, name);
	if (!fs_exists(reader->machine, name) && !name[strspn(name, PLAIN_NAME)] &&
	    !reader->has_lost_cwd && !str_ends(name, "/activate"))
		reader_note_fault(reader, fault_of_absence(name), shell->stake);
	shell_read_file(shell, name, STAKE_NONE);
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
	follow_command(shell->reader, strlist_after(words, 1), shell->stake);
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

void shell_run(struct shell *shell, struct strlist words)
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
