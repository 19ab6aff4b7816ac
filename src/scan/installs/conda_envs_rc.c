/* The `envs_dirs` of conda's configuration files. Of YAML, only that one list is read. */
#include "scan/installs/conda_envs.h"

#include "base/path.h"
#include "scan/installs/sources.h"

#define NAME_CHARACTERS ALPHANUMERICS "_"

/* With $NAME and ${NAME} replaced. As in conda, one that is not set stays as written. */
static const char *expand_variables(const struct machine *machine, const char *text)
{
	struct strbuf expanded = { 0 };

	for (const char *dollar; (dollar = strchr(text, '$'));) {
		bool braced = dollar[1] == '{';
		const char *name = dollar + 1 + braced;
		const char *end = name + strspn(name, NAME_CHARACTERS);
		const char *value =
			braced && *end != '}'
				? NULL
				: env_get_raw(machine, str_ndup(name, (size_t)(end - name)));

		strbuf_add_bytes(&expanded, text, (size_t)(dollar - text));
		strbuf_add(&expanded, str_or(value, "$"));
		text = value ? end + braced : dollar + 1;
	}
	strbuf_add(&expanded, text);
	return strbuf_text(&expanded);
}

/* Reads a string and moves past it. An unquoted one ends at a comment or at one of `ends`. */
static const char *take_string(const char **at, const char *ends)
{
	const char *start = *at;
	const char *end = start + 1;

	if (*start == '"' || *start == '\'') {
		end = strchrnul(end, *start);
		*at = end + (*end != '\0');
		return str_ndup(start + 1, (size_t)(end - start) - 1);
	}
	while (*end && !strchr(ends, *end) && !(*end == '#' && strchr(" \t", end[-1])))
		end++;
	*at = end;
	return str_trim(str_ndup(start, (size_t)(end - start)));
}

static const char *skip_blanks_and_comments(const char *at)
{
	for (at += strspn(at, " \t\n"); *at == '#'; at += strspn(at, " \t\n"))
		at += strcspn(at, "\n");
	return at;
}

/* The list that starts at `at`, written as [a, b] or as lines that start with a hyphen. */
static void add_list(const char *at, struct strlist *items)
{
	bool is_bracketed = *(at = skip_blanks_and_comments(at)) == '[';

	while (is_bracketed ? *at == '[' || *at == ',' : str_starts(at, "- ")) {
		at = skip_blanks_and_comments(at + 1);
		if (!*at || *at == ']')
			return;
		list_add(items, take_string(&at, is_bracketed ? ",]\n" : "\n"));
		at = skip_blanks_and_comments(at);
	}
}

static void add_envs_dirs(struct machine *machine, const char *file, struct strlist *dirs)
{
	const char *text = str_fmt("\n%s", strlist_join(user_file_lines(machine, file), "\n"));
	struct strlist items = { 0 };

	for_each (const char, key, STRLIST("\nenvs_dirs", "\nenvs_path")) {
		const char *after = str_after(text, key);
		const char *value = after ? str_skip(after + strspn(after, " \t"), ":") : NULL;

		if (value)
			add_list(value, &items);
	}
	for_each (const char, item, items)
		strlist_add_new(dirs, fs_absolute(machine, expand_variables(machine, item)));
}

static struct strlist configuration_files(struct machine *machine, struct strlist bases)
{
	const char *config_home = env_get(machine, "XDG_CONFIG_HOME");
	struct strlist files = STRLIST(env_get(machine, "CONDARC"), env_get(machine, "MAMBARC"));
	struct strlist folders = STRLIST("/etc/conda", "/var/lib/conda",
	                                 config_home ? path_join(config_home, "conda") : NULL);

	strlist_add_all(&folders, bases);
	for_each (const char, home, home_dirs(machine)) {
		strlist_add_all(&files,
		                STRLIST(path_join(home, ".condarc"), path_join(home, ".mambarc")));
		strlist_add_new(&folders, path_join(home, ".config/conda"));
	}
	for_each (const char, folder, folders)
		for_each (const char, pattern, STRLIST(".condarc", "condarc", "condarc.d/*.y*ml"))
			strlist_add_all(&files, fs_glob(machine, folder, pattern));
	return files;
}

struct strlist condarc_envs_dirs(struct machine *machine, struct strlist bases)
{
	struct strlist dirs = { 0 };

	for_each (const char, file, configuration_files(machine, bases))
		add_envs_dirs(machine, fs_absolute(machine, file), &dirs);
	return dirs;
}
