#include "remedy/script.h"

#include "base/path.h"
#include "base/text.h"
#include "catalog/products.h"
#include "remedy/dockerfile.h"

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

/* For a project, whose manifest decides what a sync leaves. */
static const struct project_spelling {
	const char *place, *remove, *add, *for_wheels;
} project_spellings[] = {
	[PROJECT_UV] = { "--project", "uv remove --no-sync", "uv add", NULL },
	[PROJECT_POETRY] = { "--directory", "poetry remove --lock", "poetry add", NULL },
	[PROJECT_PIXI] = { "--manifest-path", "pixi remove --no-install", "pixi add", "--pypi" },
	[PROJECT_PDM] = { "--project", "pdm remove --no-sync", "pdm add", NULL },
	[PROJECT_PIPENV] = { NULL, "pipenv uninstall", "pipenv install", NULL },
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

/* uv takes a package from the first index that has its name, unless it is told to look on. */
static struct strlist index_options(const struct step *step)
{
	if (!step->index)
		return (struct strlist){ 0 };
	if (!step->needs_pypi_too)
		return STRLIST("--index-url", step->index);
	return STRLIST("--extra-index-url", step->index,
	               step->installer->kind == INSTALLER_UV ? "--index-strategy=unsafe-best-match"
	                                                     : NULL);
}

struct strlist step_arguments(const struct step *step, struct strlist options)
{
	const struct installer *installer = step->installer;
	struct strlist words = { 0 };

	for_each (const char, word, strlist_split(spelling_of(step), " "))
		list_add(&words, str_eq(word, "PYTHON")    ? installer->python
		                 : str_eq(word, "PROGRAM") ? installer->name
		                 : str_eq(word, "PLACE")   ? installer->environment
		                                           : word);
	strlist_add_all(&words, options);
	strlist_add_all(&words, index_options(step));
	strlist_add_all(&words, step->packages);
	return words;
}

static const char *project_command(const struct step *step, const char *start, const char *list,
                                   struct strlist packages)
{
	const struct project *project = step->installer->project;
	const struct project_spelling *spelling = &project_spellings[project->tool];
	struct strlist words = strlist_split(start, " ");

	if (project->manifest[0] == '/' && spelling->place)
		strlist_add_all(&words,
		                STRLIST(spelling->place, project->tool == PROJECT_PIXI
		                                                 ? project->manifest
		                                                 : path_dir(project->manifest)));
	/* `poetry remove` finds an extra by itself. */
	if (*list && !(step->kind == STEP_UNINSTALL && project->tool == PROJECT_POETRY &&
	               str_starts(list, "--optional")))
		list_add(&words, list);
	strlist_add(&words, step->installer->python ? spelling->for_wheels : NULL);
	strlist_add_all(&words, packages);
	/* pipenv has no option for its manifest. */
	if (!spelling->place)
		return str_fmt("PIPENV_PIPFILE=%s %s", shell_quote(project->manifest),
		               shell_join(words));
	return shell_join(words);
}

/* A new package goes where the first of the others is. Without a manifest, a framework is taken to
 * be listed. */
static struct strlist lists_for(const struct step *step, const char *package)
{
	const struct project *project = step->installer->project;
	struct strlist lists = project_lists_with(project, package);

	if (step->kind == STEP_UNINSTALL)
		return !*project->text && product_named(package_name_tidy(package)) ? STRLIST("")
		                                                                    : lists;
	for_each (const char, other, step->packages)
		lists = lists.count ? lists
		                    : STRLIST(strlist_first(project_lists_with(project, other)));
	return lists.count ? lists : STRLIST("");
}

/* A command for each list. All but the last leave the lock alone, since it fits only the whole
 * change. */
static struct strlist commands_by_list(const struct step *step, const char *start)
{
	struct strlist lists = { 0 };
	struct strlist commands = { 0 };

	for_each (const char, package, step->packages)
		strlist_add_all_new(&lists, lists_for(step, package));
	for_each (const char, list, lists) {
		bool waits = step->kind == STEP_INSTALL && list != lists.items[lists.count - 1] &&
		             step->installer->project->tool == PROJECT_UV;
		struct strlist packages = { 0 };

		for_each (const char, package, step->packages)
			strlist_add(&packages,
			            strlist_has(lists_for(step, package), list) ? package : NULL);
		list_add(&commands,
		         project_command(step, str_fmt("%s%s", start, waits ? " --frozen" : ""),
		                         list, packages));
	}
	return commands;
}

/* pixi takes builds for CUDA only if the manifest says that its machines have a driver. */
static const char *pixi_driver_command(const struct step *step)
{
	const struct project *project = step->installer->project;

	if (project->tool != PROJECT_PIXI || !step->driver_cuda.count ||
	    str_has(project->text, "system-requirements"))
		return NULL;
	return shell_join(STRLIST("pixi", "workspace", "--manifest-path", project->manifest,
	                          "system-requirements", "add", "cuda",
	                          version_text(step->driver_cuda)));
}

/* pixi has no installer of its own to call, and mends an environment as a whole. */
static struct strlist project_commands(const struct step *step)
{
	const struct project *project = step->installer->project;
	const struct project_spelling *spelling = &project_spellings[project->tool];
	const char *direct = shell_join(step_arguments(step, (struct strlist){ 0 }));
	struct strlist commands = { 0 };

	if (step->kind == STEP_INSTALL) {
		strlist_add(&commands, pixi_driver_command(step));
		strlist_add_all(&commands, commands_by_list(step, spelling->add));
		return commands;
	}
	if (step->kind == STEP_UNINSTALL)
		commands = commands_by_list(step, spelling->remove);
	if (project->tool == PROJECT_PIXI)
		direct = step->kind == STEP_UNINSTALL
		                 ? NULL
		                 : shell_join(STRLIST(
					   "pixi", "reinstall", spelling->place, project->manifest,
					   project->part ? "--environment" : NULL, project->part));
	strlist_add(&commands, direct);
	return commands;
}

static struct strlist package_commands(const struct step *step)
{
	if (step->installer->project)
		return project_commands(step);
	return STRLIST(str_fmt("%s%s%s", str_or(step->setting, ""), step->setting ? " " : "",
	                       shell_join(step_arguments(step, (struct strlist){ 0 }))));
}

static const char *project_remark(const struct step *step)
{
	const struct project *project = step->installer ? step->installer->project : NULL;

	if (!project || step->kind != STEP_INSTALL)
		return NULL;
	return str_fmt("%s manages this environment, so the change goes into %s%s; any other range "
	               "for these packages there has to allow it",
	               project->name, project->manifest[0] == '/' ? "" : "the project's ",
	               project->manifest);
}

static const char *assignment(const char *variable, const char *value)
{
	if (dockerfile_is_begun())
		return dockerfile_env(variable, value);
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

	if (!step_on(whole, STEP_REMOVE_PATH, variable) && !dockerfile_is_begun())
		return prepend_command(variable, step_on(whole, STEP_ADD_PATH, variable)->entries);
	/* An empty entry is a slip that means the working folder, and is not written again. */
	for_each (const char, entry, path_after(whole, step))
		if (*entry)
			list_add(&entries, entry);
	return assignment(variable, strlist_join(entries, ":"));
}

static const char *command_of(const struct step *step, struct step_list whole)
{
	if (step_changes_path(step))
		return path_command(step, whole);
	if (step->kind == STEP_SET_VARIABLE)
		return assignment(step->variable,
		                  step_on(whole, STEP_SET_VARIABLE, step->variable)->value);
	return step->command;
}

/* A command with a remark only helps to find out more, so it has no place in a Dockerfile. */
static void add_step(struct script *script, const struct step *step, struct step_list whole)
{
	bool is_run = dockerfile_is_begun() && !step->variable;
	bool is_aside = is_run && step->kind == STEP_MANUAL && step->command && step->remark;

	for_each (const char, command,
	          step_changes_packages(step) ? package_commands(step)
	                                      : STRLIST(is_aside ? NULL : command_of(step, whole)))
		strlist_add_new(&script->commands,
		                is_run ? dockerfile_run(step, shell_printable(command))
		                       : shell_printable(command));
	for_each (const char, remark,
	          STRLIST(project_remark(step),
	                  is_aside ? str_fmt("run `%s`; %s", step->command, step->remark)
	                           : step->remark))
		strlist_add_new(&script->remarks, str_replace(text_printable(remark), "\n", "?"));
}

struct script script_among(struct step_list steps, struct step_list others)
{
	struct script script = { .is_dockerfile = dockerfile_is_begun() };
	struct step_list whole = { 0 };

	steps_add_all(&whole, others);
	steps_add_all(&whole, steps);
	whole = steps_merge(whole);
	for_each (struct step, step, steps_merge(steps))
		add_step(&script, step, whole);
	if (script.is_dockerfile)
		script.commands = dockerfile_as_root(script.commands);
	return script;
}

struct script script_of(struct step_list steps)
{
	return script_among(steps, (struct step_list){ 0 });
}

const char *script_line(struct step_list steps, struct step_list whole)
{
	struct script script = script_among(steps, whole);
	const char *commands = strlist_join(script.commands, script.is_dockerfile ? "\n" : " && ");

	if (!script.remarks.count)
		return commands;
	return str_fmt("%s%s# %s", commands,
	               !*commands             ? ""
	               : script.is_dockerfile ? "\n"
	                                      : " ",
	               strlist_join(script.remarks, "; "));
}

const char *script_in_prose(struct step_list steps, struct step_list whole)
{
	struct script script = script_among(steps, whole);
	struct strlist parts = STRLIST(
		script.commands.count ? str_fmt("`%s`", strlist_join(script.commands, " && "))
				      : NULL);

	strlist_add_all(&parts, script.remarks);
	return strlist_join(parts, "; ");
}
