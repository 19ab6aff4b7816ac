#include "remedy/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/path.h"
#include "base/permissions.h"
#include "base/pool.h"

#define FOLDER ".cudacfg-undo"

static const char *unfinished(const struct undo *undo)
{
	return path_join(undo->dir, "unfinished");
}

static const char *last_one(const struct undo *undo)
{
	return path_join(undo->dir, "last");
}

struct undo *undo_of_environment(const char *prefix)
{
	return MAKE(struct undo, prefix, .dir = path_join(prefix, FOLDER), .lock = -1);
}

/* Holds a folder for each manifest in `dir` that has been fixed. */
static const char *place_for_projects_in(struct machine *machine, const char *dir)
{
	return str_or(env_state_path(machine, str_fmt("undo/%08zx", map_hash(dir))),
	              path_join(dir, FOLDER));
}

struct undo *undo_of_project(struct machine *machine, const char *manifest)
{
	const char *dir = str_or(fs_real(machine, path_dir(manifest)), path_dir(manifest));

	return MAKE(struct undo, path_join(dir, path_name(manifest)), true,
	            path_join(place_for_projects_in(machine, dir), path_name(manifest)),
	            .lock = -1);
}

static bool has_saved(const struct undo *undo, const char *file)
{
	struct snapshot snapshot;

	for_each (const char, dir, STRLIST(unfinished(undo), last_one(undo)))
		if (snapshot_open(&snapshot, dir, NULL, NULL) && census_find(snapshot.before, file))
			return true;
	return false;
}

static double time_of(const struct undo *undo)
{
	struct stat status = { 0 };

	if (stat(unfinished(undo), &status) != 0)
		stat(last_one(undo), &status);
	return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

struct undo *undo_find_project(struct machine *machine, const char *path)
{
	bool is_folder = fs_is_dir(machine, path);
	const char *dir = fs_real(machine, is_folder ? path : path_dir(path));
	struct undo *latest = NULL;

	for_each (const char, place,
	          STRLIST(dir, dir ? fs_real_in(machine, dir, "requirements") : NULL))
		for_each (const char, name,
		          fs_list(machine, place_for_projects_in(machine, place), "")->names) {
			struct undo *undo = undo_of_project(machine, path_join(place, name));

			if (undo_exists(undo) &&
			    (is_folder || has_saved(undo, str_or(fs_real(machine, path), path))) &&
			    (!latest || time_of(undo) > time_of(latest)))
				latest = undo;
		}
	return latest;
}

/* Another user's folder cannot be looked into, and undo_lock() then says so. */
bool undo_exists(const struct undo *undo)
{
	return snapshot_is_in(unfinished(undo)) || snapshot_is_in(last_one(undo)) ||
	       errno == EACCES;
}

bool undo_is_unfinished(const struct undo *undo)
{
	return snapshot_is_in(unfinished(undo));
}

bool undo_is_at_rest(const struct undo *undo)
{
	return access(path_join(undo->dir, "lock"), W_OK) != 0 && !undo_is_unfinished(undo);
}

/* NFS locks only a file that is open for writing. Without O_CLOEXEC, children inherit the lock. */
static int open_lock(const struct undo *undo, const char *path, struct error *error)
{
	struct stat status;

	if (!make_private_folders(undo->dir, error))
		return -1;
	if (lstat(undo->dir, &status) != 0 || !S_ISDIR(status.st_mode))
		return fail(error, "%s is not a folder", undo->dir), -1;

	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);

	if (fd < 0 && errno == EACCES && status.st_uid != geteuid())
		fail(error, "the snapshots in %s belong to %s", undo->dir,
		     user_name(status.st_uid));
	else if (fd < 0)
		fail_errno(error, "open", path);
	else
		inherit_owner(path);
	return fd;
}

/* The run before may have removed the file between our open() and our flock(). */
bool undo_lock(struct undo *undo, struct error *error)
{
	const char *path = path_join(undo->dir, "lock");
	struct stat held, named;
	int fd = open_lock(undo, path, error);

	if (fd < 0)
		return false;
	if ((flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fstat(fd, &held) == 0 &&
	    stat(path, &named) == 0 && held.st_ino == named.st_ino) {
		undo->lock = fd;
		if (!undo_is_unfinished(undo))
			snapshot_remove(unfinished(undo));
		return true;
	}
	close(fd);
	return fail(error,
	            "another cudacfg, or an installer that it started, is changing %s; try again "
	            "when it has ended",
	            undo->subject);
}

/* With the file gone, a daemon that an installer has started holds nothing. */
void undo_unlock(struct undo *undo)
{
	if (undo->lock < 0)
		return;
	unlink(path_join(undo->dir, "lock"));
	close(undo->lock);
	undo->lock = -1;
	if (rmdir(undo->dir) == 0 && undo->is_of_project)
		rmdir(path_dir(undo->dir));
}

bool undo_begin(struct undo *undo, const struct census *census, bool installer_overwrites,
                struct error *error)
{
	undo->snapshot = (struct snapshot){ unfinished(undo), .before = census };
	undo->is_fresh = make_private_folders(unfinished(undo), error) &&
	                 snapshot_take(&undo->snapshot, installer_overwrites, error);
	if (!undo->is_fresh)
		snapshot_remove(unfinished(undo));
	return undo->is_fresh;
}

static bool move_snapshot(struct undo *undo, const char *dir, struct error *error)
{
	if (str_eq(undo->snapshot.dir, dir))
		return true;
	snapshot_remove(dir);
	if (rename(undo->snapshot.dir, dir) != 0)
		return fail_errno(error, "replace", dir);
	undo->snapshot.dir = dir;
	return true;
}

bool undo_commit(struct undo *undo, struct error *error)
{
	return snapshot_close(&undo->snapshot, error) && move_snapshot(undo, last_one(undo), error);
}

bool undo_plan(struct undo *undo, struct restoration *restoration, struct error *error)
{
	return (undo->is_fresh ||
	        snapshot_open(&undo->snapshot,
	                      undo_is_unfinished(undo) ? unfinished(undo) : last_one(undo),
	                      undo->is_of_project ? NULL : undo->subject, error)) &&
	       restoration_plan(restoration, &undo->snapshot, undo->is_fresh, error);
}

bool undo_restore(struct undo *undo, struct restoration *restoration, struct error *error)
{
	if (!move_snapshot(undo, unfinished(undo), error) ||
	    !restoration_run(restoration,
	                     undo->is_of_project ? path_dir(undo->subject) : undo->subject, error))
		return false;
	snapshot_remove(unfinished(undo));
	return true;
}
