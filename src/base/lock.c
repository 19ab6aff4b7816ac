#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/permissions.h"
#include "base/pool.h"

enum {
	RETRY_MS = 10,
	SILENT_MS = 1000,
};

struct lock {
	const char *dir;
	int fd;
	struct stat status;
};

/* Returns the open folder, or -1. */
static int make_folder(struct locks *locks, int parent, const char *dir, struct strlist *notes)
{
	const char *name = *path_name(dir) ? path_name(dir) : ".";

	if (mkdirat(parent, name, 0777) != 0)
		return errno == EEXIST ? openat(parent, name, O_DIRECTORY | O_CLOEXEC) : -1;

	int fd = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const char *note = fd < 0 ? NULL : give_to_folder_owner(parent, fd, dir);

	if (!strlist_has(locks->new_folders, path_dir(dir)))
		strlist_add_new(notes, note);
	list_add(&locks->new_folders, dir);
	return fd;
}

static int open_or_make(struct locks *locks, const char *dir, int flags, struct strlist *notes)
{
	int fd = open(dir, flags | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 || errno != ENOENT || str_eq(path_dir(dir), dir))
		return fd;

	/* O_PATH needs no right to list the folder. */
	int parent = open_or_make(locks, path_dir(dir), O_PATH, notes);

	if (parent < 0)
		return -1;
	fd = make_folder(locks, parent, dir, notes);
	close(parent);
	return fd;
}

static bool open_folder_of(struct locks *locks, const char *path, struct strlist *notes,
                           struct error *error)
{
	struct lock *lock = MAKE(struct lock, .dir = path_dir(path));

	lock->fd = open_or_make(locks, lock->dir, O_RDONLY, notes);
	if (lock->fd < 0)
		return fail_errno(error, "make or open the folder of", path);
	list_add(&locks->held, lock);
	return fstat(lock->fd, &lock->status) == 0 || fail_errno(error, "open the folder of", path);
}

static int compare_folders(const struct stat *a, const struct stat *b)
{
	if (a->st_dev != b->st_dev)
		return a->st_dev < b->st_dev ? -1 : 1;
	return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

static int compare_locks(const void *a, const void *b)
{
	return compare_folders(&(*(struct lock *const *)a)->status,
	                       &(*(struct lock *const *)b)->status);
}

static bool wait_for(const struct lock *lock, struct error *error)
{
	for (long waited_ms = 0; flock(lock->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
	     waited_ms += RETRY_MS) {
		if (interrupt_pending())
			return fail(error, "interrupted");
		if (waited_ms == SILENT_MS)
			notice(str_fmt("waiting for another process to unlock the folder %s; "
			               "lslocks shows which",
			               lock->dir));
		poll(NULL, 0, RETRY_MS);
	}
	return true;
}

/* Every writer locks the folders in the same order, and each only once, to avoid deadlock. */
static bool lock_in_order(struct lock_list held, struct error *error)
{
	const struct lock *previous = NULL;

	list_sort(&held, compare_locks);
	for_each (struct lock, lock, held) {
		if ((!previous || compare_folders(&previous->status, &lock->status)) &&
		    !wait_for(lock, error))
			return false;
		previous = lock;
	}
	return true;
}

/* The writer before us may have made a folder, and removed it again when it failed. */
static bool has_lost_a_folder(struct lock_list held)
{
	struct stat now;

	for_each (struct lock, lock, held)
		if (stat(lock->dir, &now) != 0 || compare_folders(&now, &lock->status))
			return true;
	return false;
}

bool locks_take(struct locks *locks, struct strlist paths, struct strlist *notes,
                struct error *error)
{
	/* The tries are limited, because some file systems do not keep their inode numbers. */
	for (int tries = 0; tries == 0 || (tries < 10 && has_lost_a_folder(locks->held)); tries++) {
		locks_release(locks);
		for_each (const char, path, paths)
			if (locks_folder_of(locks, path) < 0 &&
			    !open_folder_of(locks, path, notes, error))
				return false;
		if (!lock_in_order(locks->held, error))
			return false;
	}
	return true;
}

int locks_folder_of(const struct locks *locks, const char *path)
{
	const char *dir = path_dir(path);

	for_each (struct lock, lock, locks->held)
		if (str_eq(lock->dir, dir))
			return lock->fd;
	return -1;
}

void locks_sync(const struct locks *locks)
{
	for_each (struct lock, lock, locks->held)
		fsync(lock->fd);
}

void locks_remove_new_folders(const struct locks *locks)
{
	for (size_t i = locks->new_folders.count; i--;)
		rmdir(locks->new_folders.items[i]);
}

void locks_release(struct locks *locks)
{
	for_each (struct lock, lock, locks->held)
		close(lock->fd);
	locks->held = (struct lock_list){ 0 };
}
