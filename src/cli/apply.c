#include "cli/apply.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/child.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/way_back.h"
#include "remedy/script.h"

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

static const char *package_outside(const struct diagnosis *diagnosis, struct step_list steps)
{
	for_each (struct step, step, steps)
		for_each (const char, requirement, step->packages) {
			const struct package *package =
				package_named(diagnosis_python(diagnosis)->packages,
			                      package_name_tidy(package_name_at(requirement)));

			if (package && step->installer->python &&
			    !installer_can_replace(diagnosis->inventory->machine, step->installer,
			                           package))
				return str_fmt(
					"%s lies in %s, outside the environment and its snapshot",
					package_name(package), package->root);
		}
	return NULL;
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
	if (access(python->prefix, W_OK) != 0)
		return str_fmt("you may not write to %s", python->prefix);
	return package_outside(diagnosis, all);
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

/* Python knows PYTHONSAFEPATH from 3.11. */
static struct child_result run_installer(struct machine *machine, const struct python *python,
                                         const struct step *step, struct strlist argv)
{
	struct child child = { argv, .settings = installer_settings(machine, step->installer) };
	bool ignores_setting = step->installer->kind == INSTALLER_PIP &&
	                       !version_matches(python->version, ">=3.11");

	strlist_add(&child.settings, step->setting);
	if (ignores_setting && chdir("/") != 0)
		return (struct child_result){ CHILD_NOT_STARTED, errno, NULL };

	struct child_result result = child_run_attached(&child);

	if (ignores_setting && chdir(machine->cwd) != 0)
		remark("cannot return to %s: %s", machine->cwd, strerror(errno));
	return result;
}

static bool run_steps(const struct diagnosis *diagnosis, struct step_list steps,
                      struct error *error)
{
	struct machine *machine = diagnosis->inventory->machine;

	for_each (struct step, step, steps) {
		struct strlist argv = step_arguments(
			step, STRLIST(step->installer->kind == INSTALLER_CONDA ? "--yes" : NULL));

		if (interrupt_pending())
			break;
		say(stderr, "\n+ %s\n", shell_printable(shell_join(argv)));
		argv.items[0] = installer_program(machine, step->installer);

		struct child_result result =
			run_installer(machine, diagnosis_python(diagnosis), step, argv);

		if (!child_succeeded(&result) && !interrupt_pending())
			return fail(error, "%s %s", step->installer->name, child_end_text(&result));
	}
	return !interrupt_pending() || fail(error, "the fix was interrupted");
}

static void carry_out(const struct diagnosis *diagnosis, struct step_list steps, struct undo *undo,
                      struct apply_watch watch, struct applied *applied)
{
	struct error cause;

	watch.before(watch.context);
	if (run_steps(diagnosis, steps, &cause) && watch.after(watch.context, &cause))
		applied->restore = way_back_keep(undo);
	else
		way_back_take(undo, cause.message);
	applied->was_started = true;
	applied->has_failed = !applied->restore;
	if (applied->restore)
		applied->steps = steps;
}

static bool is_before(struct timespec one, struct timespec other)
{
	return one.tv_sec != other.tv_sec ? one.tv_sec < other.tv_sec : one.tv_nsec < other.tv_nsec;
}

/* Every install and removal changes one of these folders. A time far ahead is a wrong clock's. */
static bool check_plan_is_current(const struct python *python, struct timespec examined_at,
                                  struct error *error)
{
	struct strlist dirs = STRLIST(path_join(python->prefix, "conda-meta"));
	struct stat status;

	strlist_add_all(&dirs, python->site_dirs);
	for_each (const char, dir, dirs)
		if (path_within(dir, python->prefix) && stat(dir, &status) == 0 &&
		    is_before(examined_at, status.st_ctim) && status.st_ctime <= time(NULL) + 60)
			return fail(error,
			            "%s has changed since the plan was made, so the plan was not "
			            "applied; run the command again",
			            python->prefix);
	return true;
}

static bool save_environment(struct machine *machine, struct step_list steps, struct undo *undo,
                             struct error *error)
{
	struct map asked = { 0 };
	bool overwrites = false;

	for_each (struct step, step, steps) {
		if (step->kind == STEP_UNINSTALL || !map_first_visit(&asked, step->installer->name))
			continue;

		const char *setting = installer_diversion(machine, step->installer);

		if (setting)
			return fail(
				error,
				"cannot apply the plan: %s's setting '%s' would have it install "
				"outside the environment",
				step->installer->name, setting);
		overwrites |= installer_overwrites(machine, step->installer);
	}
	say(stderr, "\nTaking a snapshot of %s.\n", undo->subject);
	if (overwrites)
		remark("this uv may overwrite files, so the snapshot needs copies; a newer uv does "
		       "not");
	return way_back_save(undo, census_of_prefix(undo->subject, error), overwrites, error);
}

bool apply_steps(const struct diagnosis *diagnosis, struct timespec examined_at,
                 struct step_list steps, bool is_confirmed, struct apply_watch watch,
                 struct applied *applied, struct error *error)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct python *python = diagnosis_python(diagnosis);
	struct undo *undo = undo_of_environment(python->prefix);
	bool agrees = false;

	if (!check_steps(machine, steps, error) ||
	    !ask(str_fmt("Change %s?", python->prefix), is_confirmed, &agrees, error))
		return false;
	if (!agrees)
		return true;
	if (!way_back_enter(undo, error))
		return false;
	if (check_plan_is_current(python, examined_at, error) &&
	    save_environment(machine, steps, undo, error))
		carry_out(diagnosis, steps, undo, watch, applied);
	way_back_leave(undo);
	return applied->was_started;
}
