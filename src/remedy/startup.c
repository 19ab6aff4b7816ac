#include "remedy/startup.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

#define BLANKS " \t\r"
#define COMMAND_ENDS ";&|)"

static struct strlist startup_files(struct machine *machine)
{
	struct strlist files = { 0 };
	const char *conda = env_get(machine, "CONDA_PREFIX");
	const char *venv = env_get(machine, "VIRTUAL_ENV");

	for_each (const char, name,
	          STRLIST(".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc",
	                  ".zshenv", ".zprofile", ".config/fish/config.fish", ".cshrc", ".tcshrc"))
		strlist_add(&files, env_home_path(machine, name));
	if (venv)
		list_add(&files, path_join(venv, "bin/activate"));
	if (conda)
		strlist_add_all(&files, fs_glob(machine, conda, "etc/conda/activate.d/*.sh"));
	strlist_add_all(&files, STRLIST("/etc/environment", "/etc/profile", "/etc/bash.bashrc",
	                                "/etc/bashrc"));
	strlist_add_all(&files, fs_glob(machine, "/etc/profile.d", "*.sh"));
	return files;
}

/* What follows the `...` or (...) that starts at `at`. */
static const char *past_command(const char *at)
{
	int depth = 0;

	if (*at == '`')
		return str_or(str_after(at + 1, "`"), "");
	/* The patterns of a case end in brackets that nothing opened. */
	if (str_has(at, "case "))
		return strrchr(at, ')') ? strrchr(at, ')') + 1 : "";
	do
		depth += (*at == '(') - (*at == ')');
	while (*++at && depth);
	return at;
}

/* Copies one word with its quotes, and returns what follows it. */
static const char *read_word(const char *at, struct strbuf *word)
{
	char quote = '\0';

	while (*at && (quote || !strchr(BLANKS COMMAND_ENDS, *at))) {
		bool is_command =
			quote != '\'' && (*at == '`' || (*at == '(' && (!quote || at[-1] == '$')));
		size_t length = *at == '\\' && at[1] && quote != '\'' ? 2 : 1;

		if (is_command)
			strbuf_add(word, *at == '`' ? "`...`" : "(...)");
		else
			strbuf_add_bytes(word, at, length);
		if (*at == quote)
			quote = '\0';
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
		at = is_command ? past_command(at) : at + length;
	}
	/* A quote that is not closed has swallowed the rest of the line. */
	if (quote)
		word->data[word->length = strcspn(word->data, BLANKS)] = '\0';
	return at;
}

/* Reads the words of one command. Returns where the next starts, or NULL at the line's end. */
static const char *read_command(const char *at, struct strlist *words)
{
	while (*(at += strspn(at, BLANKS)) && *at != '#') {
		struct strbuf word = { 0 };

		if (strchr(COMMAND_ENDS, *at))
			return at + 1;
		at = read_word(at, &word);
		list_add(words, strbuf_text(&word));
	}
	return NULL;
}

/* `export` is the first word, or the second after one such as `then`. */
static bool is_exported(struct strlist words)
{
	return str_eq(words.items[0], "export") || str_eq(words.items[1], "export");
}

/* The assignment whose variable is named in word number `i`; its text is NULL if there is none. */
static struct shell_assignment assignment_at(struct strlist words, size_t i, const char *variable)
{
	const char *rest = str_skip(words.items[i], variable);
	size_t command = i;

	if (str_matches(rest, "=*|+=*"))
		return (struct shell_assignment){
			.text = str_fmt("%s%s", is_exported(words) ? "export " : "",
			                words.items[i]),
			.value = str_after(rest, "=")
		};
	if (!str_eq(rest, ""))
		return (struct shell_assignment){ 0 };
	while (command && str_starts(words.items[--command], "-"))
		continue;
	if (!str_matches(words.items[command], "set|setenv"))
		return (struct shell_assignment){ 0 };
	return (struct shell_assignment){ .text = strlist_join(strlist_after(words, command), " "),
		                          .value = strlist_join(strlist_after(words, i + 1), " ") };
}

static void read_line(const char *file, size_t number, const char *line, const char *variable,
                      struct shell_assignment_list *found)
{
	while (line) {
		struct strlist words = { 0 };

		line = read_command(line, &words);
		for (size_t i = 0; i < words.count; i++) {
			struct shell_assignment assignment = assignment_at(words, i, variable);

			assignment.file = file;
			assignment.line = number;
			if (assignment.text)
				list_add(found, COPY(&assignment));
			/* In csh and fish, an assignment takes the rest of the command. */
			if (str_starts(assignment.text, "set"))
				break;
		}
	}
}

struct shell_assignment_list startup_assignments(struct machine *machine, const char *variable)
{
	struct shell_assignment_list *found = map_get(&machine->assignments, variable);

	if (found)
		return *found;
	map_put(&machine->assignments, variable, found = NEW(struct shell_assignment_list));
	for_each (const char, file, startup_files(machine)) {
		struct strlist lines =
			strlist_fields(fs_read_user_text(machine, file, MAX_TEXT_FILE, NULL), "\n");

		for (size_t i = 0; i < lines.count; i++)
			if (str_has(lines.items[i], variable))
				read_line(file, i + 1, lines.items[i], variable, found);
	}
	return *found;
}
