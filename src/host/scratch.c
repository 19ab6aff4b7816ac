#include "host/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/interrupt.h"
#include "base/text.h"

/* nvcc hands its file names to a shell, so the path has to be a plain one. */
static bool is_suitable(const char *dir)
{
	struct statvfs status;

	return str_eq(shell_quote(dir), dir) && !strchr(dir, ',') && statvfs(dir, &status) == 0 &&
	       !(status.f_flag & ST_NOEXEC);
}

const char *scratch_create(struct machine *machine, struct error *error)
{
	struct strlist parents =
		STRLIST(env_get(machine, "TMPDIR"), "/tmp", env_home_path(machine, "."));

	interrupt_hold();
	for_each (const char, parent, parents) {
		char *dir = str_fmt("%s/cudacfg-XXXXXX", fs_absolute(machine, parent));

		if (!fs_is_out_of_reach(machine, parent) &&
		    is_suitable(fs_absolute(machine, parent)) && mkdtemp(dir))
			return dir;
	}
	interrupt_release();
	fail(error, "cannot make a folder to run programs from in any of %s; set TMPDIR",
	     strlist_join(parents, ", "));
	return NULL;
}

void scratch_remove(const char *dir)
{
	remove_tree(dir);
	interrupt_release();
}

/* /tmp is often in memory, so it comes after /var/tmp. */
const char *scratch_place(struct machine *machine, double bytes, struct error *error)
{
	const char *named = env_get(machine, "TMPDIR");
	struct strlist places = named ? STRLIST(fs_absolute(machine, named))
	                              : STRLIST("/var/tmp", "/tmp", env_home_path(machine, "."));

	for_each (const char, dir, places)
		if (fs_may_create_in(machine, dir) && (double)fs_free_bytes(machine, dir) >= bytes)
			return dir;
	fail(error,
	     "it needs about %.1f GB of room in a folder that can be written, which %s %s not "
	     "have; TMPDIR names another",
	     bytes / 1e9, strlist_enumerate(places), named ? "does" : "do");
	return NULL;
}

int scratch_file(const char *dir, struct error *error)
{
	char *path = str_fmt("%s/cudacfg-XXXXXX", dir);

	interrupt_hold();

	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fail_errno(error, "make a file in", dir);
	else
		unlink(path);
	interrupt_release();
	return fd;
}

/* The pipe ends when cudacfg does. The program that fills the folder dies a moment later. */
static _Noreturn void guard_folder(const char *dir, const int ends[2])
{
	const struct timespec moment = { .tv_nsec = 100000000 };
	char nothing;

	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	close(ends[1]);
	while (read(ends[0], &nothing, 1) < 0 && errno == EINTR)
		continue;
	nanosleep(&moment, NULL);
	remove_tree(dir);
	_exit(0);
}

bool scratch_guard_begin(struct scratch_guard *guard, const char *parent, struct error *error)
{
	char *dir = str_fmt("%s/cudacfg-XXXXXX", parent);
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0 || !mkdtemp(dir))
		return fail_errno(error, "make a folder in", parent);
	interrupt_hold();
	*guard = (struct scratch_guard){ dir, fork(), ends[1] };
	if (!guard->pid)
		guard_folder(dir, ends);
	close(ends[0]);
	return true;
}

void scratch_guard_end(const struct scratch_guard *guard)
{
	remove_tree(guard->dir);
	if (guard->pid > 0 && kill(guard->pid, SIGKILL) == 0)
		waitpid(guard->pid, NULL, 0);
	close(guard->pipe);
	interrupt_release();
}
