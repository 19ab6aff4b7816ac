#include "cli/way_back.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/layout.h"
#include "cli/subject.h"

enum {
	NAMES_SHOWN = 8
};

bool ask(const char *question, bool is_confirmed, bool *agrees, struct error *error)
{
	char answer[16] = "";

	*agrees = is_confirmed;
	if (is_confirmed)
		return true;
	if (!isatty(STDIN_FILENO))
		return fail(error, "there is no terminal to ask on, so this needs --yes");
	say(stderr, "\n%s [y/N] ", question);
	*agrees = fgets(answer, sizeof(answer), stdin) &&
	          str_matches(str_lower(str_trim(answer)), "y|yes");
	if (!*agrees)
		remark("nothing was changed");
	return true;
}

/* A script may run the command later and with another PATH, and uvx puts cudacfg on none. */
static const char *command_for(const struct undo *undo, bool is_for_script)
{
	struct machine *machine = machine_open(NULL, NULL);
	const char *own = fs_real(machine, "/proc/self/exe");
	bool name_will_do = !is_for_script && fs_same(machine, fs_which(machine, "cudacfg"), own);

	/* The program is the loader if that was started by hand. */
	return shell_printable(shell_join(
		STRLIST(name_will_do || !str_has(own, "cudacfg") ? "cudacfg" : own, "fix", "--undo",
	                is_for_script ? "--yes" : NULL, undo->subject)));
}

/* A package stands for all its files. */
static const char *names_of(struct strlist paths)
{
	struct strlist names = { 0 };
	struct map seen = { 0 };

	for_each (const char, path, paths) {
		const char *in_site = str_after(path, "-packages/");
		const char *name = in_site && strchr(in_site, '/')
		                           ? str_fmt("%s/", str_until(in_site, "/"))
		                           : path;

		if (map_first_visit(&seen, name))
			list_add(&names, name);
	}
	return strlist_abridge(names, NAMES_SHOWN);
}

static bool restore(struct undo *undo, struct restoration *restoration, struct error *error)
{
	interrupt_hold();

	int signal_number = interrupt_exchange(0);
	bool is_restored = undo_restore(undo, restoration, error);

	if (restoration->kept_in)
		remark("moved to %s: %s", restoration->kept_in, names_of(restoration->work));
	if (!is_restored)
		fail(error, "%s; once that is mended, finish with: `%s`", error->message,
		     command_for(undo, false));
	else if (restoration->damaged.count)
		is_restored =
			fail(error,
		             "all is restored but %s, which something has rewritten in place; "
		             "the old content is lost",
		             names_of(restoration->damaged));
	if (signal_number)
		interrupt_exchange(signal_number);
	interrupt_release();
	return is_restored;
}

static bool fail_unfinished(const struct undo *undo, struct error *error)
{
	return fail(error,
	            "a fix or an undo of %s was cut off, and has left it half changed; to keep it "
	            "so, delete %s; to roll it back, run: `%s`",
	            undo->subject, undo->dir, command_for(undo, false));
}

bool way_back_enter(struct undo *undo, struct error *error)
{
	interrupt_hold();
	if (undo_lock(undo, error) && (!undo_is_unfinished(undo) || fail_unfinished(undo, error)))
		return true;
	way_back_leave(undo);
	return false;
}

void way_back_leave(struct undo *undo)
{
	undo_unlock(undo);
	interrupt_release();
}

bool way_back_save(struct undo *undo, const struct census *census, bool installer_overwrites,
                   struct error *error)
{
	return (census && undo_begin(undo, census, installer_overwrites, error)) ||
	       fail(error, "no snapshot can be made, so nothing was changed: %s", error->message);
}

void way_back_take(struct undo *undo, const char *cause)
{
	struct restoration restoration;
	struct error error;

	if (undo_plan(undo, &restoration, &error) && restore(undo, &restoration, &error))
		remark("%s, so every file is as it was", cause);
	else
		remark("%s, and the rollback is not complete: %s", cause, error.message);
}

const char *way_back_keep(struct undo *undo)
{
	struct error error;

	if (!undo_commit(undo, &error)) {
		way_back_take(undo, error.message);
		return NULL;
	}

	struct strlist damaged = snapshot_damage(&undo->snapshot);

	if (damaged.count)
		remark("warning: an undo cannot restore %s, which something has rewritten in place",
		       names_of(damaged));
	say(stderr, "\nTo undo this:\n");
	say_command(stderr, 2, command_for(undo, false));
	if (!undo->is_of_project)
		say_wrapped(stderr, 0, 2,
		            str_fmt("The snapshot holds %lld MB until then or the next fix. To "
		                    "free that, delete %s.",
		                    (snapshot_room(&undo->snapshot) + 999999) / 1000000,
		                    undo->dir));
	return command_for(undo, true);
}

/* A wrecked environment is known by its snapshots alone. */
static struct undo *undo_at(struct machine *machine, const char *path)
{
	const char *dir = is_interpreter_name(path) && !fs_is_dir(machine, path)
	                          ? path_dir(path_dir(path))
	                  : str_ends(path, "-packages") ? path_dir(path_dir(path_dir(path)))
	                                                : path;
	struct python python = { .prefix = fs_real(machine, dir) };

	if (python.prefix && fs_is_dir(machine, undo_of_environment(python.prefix)->dir))
		return undo_of_environment(python.prefix);

	struct undo *undo = undo_find_project(machine, path);

	if (undo || dir == path || !(path = python_behind_shim(machine, path)) ||
	    !fs_exists(machine, path))
		return undo;
	python_locate(machine, &python, path);
	return python.prefix ? undo_of_environment(python.prefix) : NULL;
}

/* Returns the exit status. The lock is held. */
static int undo_last_change(struct undo *undo, bool is_confirmed)
{
	struct restoration restoration;
	struct error error;
	bool agrees = true;

	if (!undo_plan(undo, &restoration, &error)) {
		remark("cannot undo the fix, so nothing was changed: %s", error.message);
		return STATUS_ERROR;
	}
	if (restoration.work.count) {
		remark("changed since the fix%s, and so to be moved aside: %s",
		       undo->snapshot.after ? "" : " began", names_of(restoration.work));
		if (!ask("Undo the fix?", is_confirmed, &agrees, &error))
			return report_error(&error);
	}
	if (!agrees)
		return STATUS_FAILED;
	if (!restore(undo, &restoration, &error)) {
		remark("%s", error.message);
		return STATUS_FAILED;
	}
	remark("%s is as it was before the fix", undo->subject);
	return STATUS_OK;
}

bool way_back_check(const struct options *options, struct error *error)
{
	struct context context;
	const char *path = subject_place(&context, options, NULL);
	struct undo *undo = path && !options->root.count ? undo_at(context.machine, path) : NULL;
	bool agrees = false;

	if (!undo || undo_is_at_rest(undo))
		return true;
	if (!undo_lock(undo, error))
		return false;
	if (undo_is_unfinished(undo) && options->apply.count && !options->yes.count &&
	    ask(str_fmt("A fix has left %s half changed. Roll it back?", undo->subject), false,
	        &agrees, NULL) &&
	    agrees)
		undo_last_change(undo, true);

	bool is_whole = !undo_is_unfinished(undo);

	undo_unlock(undo);
	return is_whole || fail_unfinished(undo, error);
}

static bool lock_existing(struct undo *undo, const char *path, struct error *error)
{
	if (undo && access(undo->dir, F_OK) == 0 && !undo_lock(undo, error))
		return false;
	if (undo && undo_exists(undo))
		return true;
	if (undo)
		undo_unlock(undo);
	return fail(error, "there is no fix to undo in %s", undo ? undo->subject : path);
}

int undo_command(const struct options *options)
{
	struct context context;
	struct error error;
	const char *path = subject_place(&context, options, &error);
	struct undo *undo = path ? undo_at(context.machine, path) : NULL;

	if (!path || !lock_existing(undo, path, &error))
		return report_error(&error);

	int status = undo_last_change(undo, options->yes.count);

	undo_unlock(undo);
	if (options->json.count && status != STATUS_ERROR)
		print_json(json_pack("{so}", "restored",
		                     json_text(status == STATUS_OK ? undo->subject : NULL)));
	return status;
}
