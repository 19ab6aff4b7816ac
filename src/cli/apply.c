#include "cli/apply.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/child.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/layout.h"
#include "remedy/script.h"
#include "remedy/undo.h"

/* A project's tool agrees with a reinstall, and would undo anything else. */
static bool changes_project(struct step_list steps)
{
	for_each (struct step, step, steps)
		if (step->installer && step->installer->project &&
		    (step->kind != STEP_REINSTALL ||
		     step->installer->project->tool == PROJECT_PIXI))
			return true;
	return false;
}

/* A .venv that merely lies in the working folder may have come with a cloned repository. */
static bool is_chosen(const struct diagnosis *diagnosis, const struct python *python)
{
	struct machine *machine = diagnosis->inventory->machine;

	return !diagnosis->inferred ||
	       fs_is_among(machine, path_join(python->prefix, "bin"), env_dirs(machine, "PATH"));
}

static const char *objection_to(const struct diagnosis *diagnosis, const struct step *step,
                                struct step_list all)
{
	const struct python *python = diagnosis_python(diagnosis);
	const struct installer *installer = step->installer;

	if (!installer)
		return step->variable ? "a variable has to be set in your own shell" : NULL;
	if (installer->kind == INSTALLER_APT)
		return "cudacfg never uses sudo";
	if (installer->is_new || !python || !str_eq(installer->environment, python->prefix))
		return "cudacfg changes only the Python environment that it examined";
	if (installer->is_of_system)
		return "cudacfg does not change a system Python; a virtual environment is safer";
	if (changes_project(all))
		return "the project's next sync would undo an install";
	if (!is_chosen(diagnosis, python))
		return "name the environment with --python to have it changed";
	return access(python->prefix, W_OK) != 0
	               ? str_fmt("you may not write to %s", python->prefix)
	               : NULL;
}

struct step_list steps_to_apply(const struct diagnosis *diagnosis, struct step_list steps)
{
	struct step_list allowed = { 0 };
	struct strlist objections = { 0 };

	for_each (struct step, step, steps) {
		const char *objection = objection_to(diagnosis, step, steps);

		strlist_add_new(&objections, objection);
		if (step->installer && !objection)
			list_add(&allowed, step);
	}
	for_each (const char, objection, objections)
		remark("some steps are only printed: %s", objection);
	return allowed;
}

static bool check_steps(struct machine *machine, struct step_list steps, struct error *error)
{
	for_each (struct step, step, steps) {
		if (!installer_program(machine, step->installer))
			return fail(error,
			            "cannot apply the plan: %s was not found; install it, or put "
			            "it on PATH",
			            step->installer->kind == INSTALLER_PIP ? step->installer->python
			                                                   : step->installer->name);
		for_each (const char, package, step->packages)
			if (!isalnum((unsigned char)package[0]) || strpbrk(package, "/@"))
				return fail(error,
				            "cannot apply the plan: '%s' is not a package name",
				            package);
	}
	return true;
}

bool ask_to_change(const char *place, bool is_confirmed, bool *agrees, struct error *error)
{
	char answer[16] = "";

	*agrees = is_confirmed;
	if (is_confirmed)
		return true;
	if (!isatty(STDIN_FILENO))
		return fail(error, "there is no terminal to ask on, so --apply needs --yes");
	say(stderr, "\nChange %s? [y/N] ", place);
	*agrees = fgets(answer, sizeof(answer), stdin) &&
	          str_matches(str_lower(str_trim(answer)), "y|yes");
	if (!*agrees)
		remark("nothing was changed");
	return true;
}

/* A module named pip in the working folder would be run in pip's place. */
static struct child_result run_installer(struct machine *machine, const struct python *python,
                                         const struct step *step, struct strlist argv)
{
	struct child child = { argv, .settings = STRLIST("PYTHONSAFEPATH=1", step->setting) };
	bool ignores_setting = step->installer->kind == INSTALLER_PIP &&
	                       !version_matches(python->version, ">=3.11");

	if (ignores_setting && chdir("/") != 0)
		return (struct child_result){ CHILD_NOT_STARTED, errno, NULL };

	struct child_result result = child_run_attached(&child);

	if (ignores_setting && chdir(machine->cwd) != 0)
		remark("cannot return to %s: %s", machine->cwd, strerror(errno));
	return result;
}

static bool run_step(struct machine *machine, const struct python *python, const struct step *step,
                     const char *option)
{
	struct strlist argv = step_arguments(
		step, STRLIST(step->installer->kind == INSTALLER_CONDA ? "--yes" : NULL, option));

	say(stderr, "\n+ %s\n", shell_printable(shell_join(argv)));
	argv.items[0] = installer_program(machine, step->installer);

	struct child_result result = run_installer(machine, python, step, argv);

	if (!child_succeeded(&result))
		remark("%s %s", step->installer->name, child_end_text(&result));
	return child_succeeded(&result);
}

/* Nothing is uninstalled for an install that cannot be resolved. pip can try that from 22.2. */
static bool passes_dry_run(struct machine *machine, const struct python *python,
                           struct step_list steps)
{
	const struct package *pip = package_named(python->packages, "pip");
	bool has_old_pip = pip && !version_matches(version_parse(pip->version), ">=22.2");

	if (steps.items[0]->kind != STEP_UNINSTALL)
		return true;
	for_each (struct step, step, steps) {
		if (step->kind != STEP_INSTALL ||
		    (has_old_pip && step->installer->kind == INSTALLER_PIP))
			continue;
		if (!run_step(machine, python, step, "--dry-run"))
			return false;
	}
	return true;
}

static void print_restore(const char *heading, const char *command)
{
	say(stderr, "\n%s\n", heading);
	say_command(stderr, 2, command);
}

static void run_steps(const struct inventory *inventory, const struct undo *undo,
                      struct step_list steps, struct applied *applied)
{
	interrupt_hold();
	if (!passes_dry_run(inventory->machine, undo->python, steps)) {
		remark("the trial failed, so nothing was changed");
		applied->has_failed = true;
		applied->restore = undo_command(undo);
		interrupt_release();
		return;
	}
	for_each (struct step, step, steps) {
		if (applied->has_failed || interrupt_pending())
			break;
		applied->has_failed = !run_step(inventory->machine, undo->python, step, NULL);
		if (!applied->has_failed)
			list_add(&applied->steps, step);
	}
	applied->restore = undo_command_now(undo);
	print_restore(applied->has_failed || interrupt_pending()
	                      ? "The plan was not carried out in full. To restore the environment:"
	                      : "To undo this:",
	              applied->restore);
	interrupt_release();
}

bool apply_steps(const struct diagnosis *diagnosis, struct step_list steps, bool is_confirmed,
                 struct applied *applied, struct error *error)
{
	const struct inventory *inventory = diagnosis->inventory;
	bool agrees = false;
	struct undo undo;

	if (!check_steps(inventory->machine, steps, error) ||
	    !ask_to_change(steps.items[0]->installer->environment, is_confirmed, &agrees, error))
		return false;
	if (!agrees)
		return true;
	if (!undo_save(&undo, inventory->machine, diagnosis_python(diagnosis), steps, error))
		return false;
	print_restore("The installed versions are saved. To restore them:", undo_command(&undo));
	applied->was_started = true;
	run_steps(inventory, &undo, steps, applied);
	return true;
}
