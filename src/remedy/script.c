#include "remedy/script.h"

#include "base/text.h"

/* In these, PYTHON, PROGRAM and PLACE stand for the installer's own words. */
static const struct spelling {
	const char *uninstall, *install, *reinstall, *create;
} spellings[] = {
	[INSTALLER_PIP] = { "PYTHON -m pip uninstall -y", "PYTHON -m pip install",
	                    "PYTHON -m pip install --force-reinstall --no-deps",
	                    "PYTHON -m pip install --target PLACE" },
	[INSTALLER_UV] = { "uv pip uninstall --python PYTHON", "uv pip install --python PYTHON",
	                   "uv pip install --python PYTHON --reinstall --no-deps", NULL },
	[INSTALLER_CONDA] = { "PROGRAM remove -p PLACE", "PROGRAM install -p PLACE -c conda-forge",
	                      "PROGRAM install -p PLACE -c conda-forge --force-reinstall",
	                      "PROGRAM create -p PLACE -c conda-forge" },
	[INSTALLER_APT] = { NULL, "sudo apt install", "sudo apt install --reinstall", NULL },
};

static const char *spelling_of(const struct step *step)
{
	const struct spelling *spelling = &spellings[step->installer->kind];

	if (step->kind == STEP_UNINSTALL)
		return spelling->uninstall;
	if (step->kind == STEP_REINSTALL)
		return spelling->reinstall;
	return step->installer->is_new ? spelling->create : spelling->install;
}

static const char *package_command(const struct step *step)
{
	const struct installer *installer = step->installer;
	struct strlist words = { 0 };

	for_each (const char, word, strlist_split(spelling_of(step), " "))
		list_add(&words, str_eq(word, "PYTHON")    ? installer->python
		                 : str_eq(word, "PROGRAM") ? installer->name
		                 : str_eq(word, "PLACE")   ? installer->environment
		                                           : word);
	strlist_add_all(&words, step->packages);
	return shell_join(words);
}

static const char *assignment(const char *variable, const char *value)
{
	return value && *value ? str_fmt("export %s=%s", variable, shell_quote(value))
	                       : str_fmt("unset %s", variable);
}

const char *prepend_command(const char *variable, struct strlist dirs)
{
	return str_fmt("export %s=%s\"${%s:+:$%s}\"", variable,
	               shell_quote(strlist_join(dirs, ":")), variable, variable);
}

static const char *path_command(const struct step *step, struct step_list whole)
{
	const char *variable = step->variable;
	struct strlist entries = { 0 };

	if (!step_on(whole, STEP_REMOVE_PATH, variable))
		return prepend_command(variable, step_on(whole, STEP_ADD_PATH, variable)->entries);
	/* An empty entry is a slip that means the working folder, and is not written again. */
	for_each (const char, entry, path_after(whole, step))
		if (*entry)
			list_add(&entries, entry);
	return assignment(variable, strlist_join(entries, ":"));
}

static const char *command_of(const struct step *step, struct step_list whole)
{
	if (step_changes_packages(step))
		return package_command(step);
	if (step_changes_path(step))
		return path_command(step, whole);
	if (step->kind == STEP_SET_VARIABLE)
		return assignment(step->variable,
		                  step_on(whole, STEP_SET_VARIABLE, step->variable)->value);
	return step->command;
}

static struct script render(struct step_list steps, struct step_list others)
{
	struct script script = { 0 };
	struct step_list whole = { 0 };

	steps_add_all(&whole, others);
	steps_add_all(&whole, steps);
	whole = steps_merge(whole);
	for_each (struct step, step, steps_merge(steps)) {
		strlist_add_new(&script.commands, command_of(step, whole));
		if (step->remark)
			strlist_add_new(&script.remarks,
			                str_replace(text_printable(step->remark), "\n", "?"));
	}
	return script;
}

struct script script_of(struct step_list steps)
{
	return render(steps, (struct step_list){ 0 });
}

const char *script_line(struct step_list steps, struct step_list whole)
{
	struct script script = render(steps, whole);
	const char *commands = strlist_join(script.commands, " && ");

	if (!script.remarks.count)
		return commands;
	return str_fmt("%s%s# %s", commands, *commands ? " " : "",
	               strlist_join(script.remarks, "; "));
}
