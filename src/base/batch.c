#include "base/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/path.h"

bool batch_begin(struct batch *batch, struct strlist paths, struct error *error)
{
	*batch = (struct batch){ 0 };
	interrupt_hold();
	return locks_take(&batch->locks, paths, &batch->notes, error);
}

static const char *real_path_of(const char *path)
{
	char dir[PATH_MAX];

	return realpath(path_dir(path), dir) ? path_join(str_dup(dir), path_name(path)) : path;
}

bool batch_add(struct batch *batch, struct change *change, struct error *error)
{
	change->dir_fd = locks_folder_of(&batch->locks, change->path);
	if (change->dir_fd < 0)
		return fail(error,
		            "cannot write %s: a link to it changed while cudacfg was running",
		            change->path);
	change->real_path = real_path_of(change->path);
	for_each (struct change, known, batch->changes) {
		if (str_eq(known->real_path, change->real_path))
			return (known->kind == change->kind &&
			        str_eq(known->content, change->content)) ||
			       fail(error,
			            "%s is named twice, and would get two different contents",
			            change->path);
		if (path_within(change->real_path, known->real_path) ||
		    path_within(known->real_path, change->real_path))
			return fail(error, "cannot write both %s and %s: one lies inside the other",
			            known->path, change->path);
	}
	list_add(&batch->changes, change);
	return change->kind->prepare(change, error);
}

/* If a change cannot be taken back, the earlier ones stay too: they hold its backup and prefix. */
static void take_back(struct batch *batch, struct error *error)
{
	for (size_t i = batch->changes.count; i--;) {
		struct change *change = batch->changes.items[i];

		if (change->is_placed && !change->kind->take_back(change)) {
			fail(error, "%s; %s could not be put back (%s), so the write is half done",
			     error ? error->message : "", change->path, strerror(errno));
			return;
		}
		change->is_placed = false;
	}
}

static bool may_go_on(struct error *error)
{
	return !interrupt_pending() || fail(error, "interrupted");
}

bool batch_commit(struct batch *batch, struct error *error)
{
	bool is_done = may_go_on(error);

	for_each (struct change, change, batch->changes)
		is_done = is_done && change->kind->put(change, error) && may_go_on(error);
	if (!is_done)
		take_back(batch, error);
	else if (batch->changes.count)
		locks_sync(&batch->locks);
	batch->is_committed = is_done;
	return is_done;
}

void batch_end(struct batch *batch)
{
	for_each (struct change, change, batch->changes)
		change->kind->clean_up(change);
	if (!batch->is_committed)
		locks_remove_new_folders(&batch->locks);
	locks_release(&batch->locks);
	interrupt_release();
}

const char *temporary_beside(const char *path)
{
	static unsigned count;
	struct timespec now;

	/* A process id alone repeats among containers, and among the nodes that share a folder. */
	clock_gettime(CLOCK_REALTIME, &now);
	return path_join(path_dir(path), str_fmt(".cudacfg-%x-%lx-%u~", (unsigned)getpid(),
	                                         (unsigned long)now.tv_nsec, count++));
}

int create_temporary(struct change *change, mode_t mode)
{
	for (;;) {
		const char *path = temporary_beside(change->path);
		const char *name = path_name(path);
		int result = S_ISDIR(mode) ? mkdirat(change->dir_fd, name, mode & ACCESSPERMS)
		                           : openat(change->dir_fd, name,
		                                    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

		if (result >= 0)
			change->temporary = path;
		if (result >= 0 || errno != EEXIST)
			return result;
	}
}

/* glibc has renameat2() only from 2.28, and conda builds against 2.17. */
bool exchange_names(const char *one, const char *other)
{
#ifdef __NR_renameat2
	const unsigned rename_exchange = 2;

	return syscall(__NR_renameat2, AT_FDCWD, one, AT_FDCWD, other, rename_exchange) == 0;
#else
	(void)one;
	(void)other;
	errno = ENOSYS;
	return false;
#endif
}
