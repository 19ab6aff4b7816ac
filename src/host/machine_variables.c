/* The part of machine.h that reads variables. */
#include "host/machine.h"

#include "base/path.h"

const char *env_get_raw(const struct machine *machine, const char *name)
{
	size_t length = strlen(name);

	for_each (const char, entry, machine->environment)
		if (entry[0] == name[0] && strncmp(entry, name, length) == 0 &&
		    entry[length] == '=')
			return entry + length + 1;
	return NULL;
}

const char *env_get(const struct machine *machine, const char *name)
{
	const char *value = env_get_raw(machine, name);

	return value && *value ? value : NULL;
}

struct strlist env_entries(const struct machine *machine, const char *name)
{
	return path_list_split(name, env_get(machine, name));
}

struct strlist env_dirs(const struct machine *machine, const char *name)
{
	struct strlist dirs = { 0 };

	for_each (const char, entry, env_entries(machine, name))
		list_add(&dirs, path_tidy(path_join(machine->cwd, entry)));
	return dirs;
}

const char *env_home_path(const struct machine *machine, const char *name)
{
	const char *home = env_get(machine, "HOME");

	return home ? path_tidy(path_join(path_join(machine->cwd, home), name)) : NULL;
}

const char *env_path_below(const struct machine *machine, const char *variable, const char *usual,
                           const char *name)
{
	const char *dir = env_get(machine, variable);

	return dir ? path_join(dir, name) : env_home_path(machine, path_join(usual, name));
}

static const char *xdg_path(const struct machine *machine, const char *variable, const char *usual,
                            const char *name)
{
	const char *dir = env_get(machine, variable);

	if (!str_starts(dir, "/"))
		dir = env_home_path(machine, usual);
	return dir ? path_join(path_join(dir, "cudacfg"), name) : NULL;
}

const char *env_config_path(const struct machine *machine, const char *name)
{
	return xdg_path(machine, "XDG_CONFIG_HOME", ".config", name);
}

const char *env_state_path(const struct machine *machine, const char *name)
{
	return xdg_path(machine, "XDG_STATE_HOME", ".local/state", name);
}

const char *env_data_path(const struct machine *machine, const char *name)
{
	return xdg_path(machine, "XDG_DATA_HOME", ".local/share", name);
}

const char *env_expand(const struct machine *machine, const char *text)
{
	struct strbuf result = { 0 };

	for (const char *at; (at = strchr(text, '$'));) {
		bool has_braces = at[1] == '{';
		const char *start = at + 1 + has_braces;
		size_t length = strspn(start, ALPHANUMERICS "_");
		const char *value = has_braces && start[length] != '}'
		                            ? NULL
		                            : env_get_raw(machine, str_ndup(start, length));

		strbuf_add_bytes(&result, text, (size_t)(at - text));
		strbuf_add(&result, str_or(value, "$"));
		text = value ? start + length + has_braces : at + 1 + (at[1] == '$');
	}
	strbuf_add(&result, text);
	return strbuf_text(&result);
}

void env_put(struct machine *machine, const char *name, const char *value)
{
	struct strlist environment = STRLIST(str_fmt("%s=%s", name, value));

	strlist_add_all(&environment, machine->environment);
	machine->environment = environment;
}
