#include "emit/run_folder.h"

#include <unistd.h>

#include "base/asset.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/pool.h"
#include "scan/python/python.h"

enum {
	LAST_PYTHON_MINOR = 20
};

/* Anybody could have made a folder of that name, and its flags would then go into the build. */
static const char *private_dir_in(struct machine *machine, const char *parent)
{
	const char *dir = str_fmt("%s/cudacfg-user-%u", fs_absolute(machine, parent), geteuid());
	struct stat status;

	if (fs_is_out_of_reach(machine, dir))
		return NULL;
	mkdir(dir, 0700);
	if (lstat(dir, &status) != 0 || !S_ISDIR(status.st_mode))
		return NULL;
	return status.st_uid == geteuid() && !(status.st_mode & 077) ? dir : NULL;
}

static const char *folder_in(struct machine *machine, const char *parent, struct folder folder,
                             struct error *error)
{
	const struct folder_entry *first = folder.entries.items[0];
	const char *backup;

	if (!parent || strchr(parent, ':'))
		return NULL;
	folder.path = str_fmt("%s/%08zx", parent, map_hash(first->text));
	if (!fs_answers(machine, folder.path, error) ||
	    (folder_examine(&folder, NULL) != FOLDER_CURRENT &&
	     !folder_replace(&folder, &backup, error)))
		return NULL;
	/* A shell passes over a program on a noexec mount. */
	if (first->is_program && access(path_join(folder.path, first->name), X_OK) != 0) {
		fail_errno(error, "run a program in", folder.path);
		return NULL;
	}
	return folder.path;
}

const char *run_folder(struct machine *machine, const char *kind, struct folder folder,
                       struct error *error)
{
	fail(error, "no folder can be written; set XDG_DATA_HOME");

	const char *path = folder_in(machine, env_data_path(machine, kind), folder, error);

	for_each (const char, parent, STRLIST(env_get(machine, "TMPDIR"), "/tmp", "/dev/shm"))
		if (!path)
			path = folder_in(machine, private_dir_in(machine, parent), folder, error);
	return path;
}

bool view_direct_pip(struct view *view, const char *command, struct error *error)
{
	const struct inventory *inventory = view->stack->inventory;
	struct folder folder = { .mark = ".cudacfg-pip" };

	if (!inventory->python->executable)
		return true;
	list_add(&folder.entries, MAKE(struct folder_entry, "pip",
	                               .text = asset_text("templates/pip.sh"), .is_program = true));
	list_add(&folder.entries, MAKE(struct folder_entry, "pip3", .target = "pip"));
	for (int minor = 0; minor <= LAST_PYTHON_MINOR; minor++)
		list_add(&folder.entries,
		         MAKE(struct folder_entry, str_fmt("pip3.%d", minor), .target = "pip"));
	view->python = inventory->python;
	view->pip_dir = run_folder(inventory->machine, "pip", folder, error);
	if (view->pip_dir)
		return true;
	fail(error, "pip may belong to another Python, so use `python -m pip` or `uv pip`: %s",
	     error->message);
	if (str_matches(command, "pip|pip3*"))
		return false;
	notice(error->message);
	return true;
}
