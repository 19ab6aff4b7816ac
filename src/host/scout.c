#include "host/scout.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/str.h"

enum {
	INHERITED_FDS = 256 /* shells keep theirs below this */
};

static int lost_server_error(const char *path)
{
	struct stat status;

	if (lstat(path, &status) == 0)
		return 0;
	return errno == ENOTCONN || errno == ESTALE || errno == EHOSTDOWN || errno == ETIMEDOUT ||
	                       errno == EIO
	               ? errno
	               : 0;
}

/* Whoever reads our output waits for every copy of the pipe to be closed. */
static _Noreturn void become_scout(const char *dir, const char *unknown_name, int answer_fd)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int fd = 0; fd < INHERITED_FDS; fd++)
		if (fd != answer_fd)
			close(fd);

	int answer = lost_server_error(unknown_name);

	answer = answer ? answer : lost_server_error(dir);
	_exit(write(answer_fd, &answer, sizeof(answer)) < 0);
}

struct scout scout_send(const char *dir)
{
	struct timespec now;
	int fds[2];

	clock_gettime(CLOCK_MONOTONIC, &now);

	/* No cache knows this name, so the server has to be asked. statfs() is slow on Lustre. */
	const char *unknown_name = str_fmt("%s/.cudacfg-%d-%ld", dir, getpid(), now.tv_nsec);

	if (pipe2(fds, O_CLOEXEC) != 0)
		return (struct scout){ 0 };

	pid_t pid = fork();

	if (pid == 0)
		become_scout(dir, unknown_name, fds[1]);
	close(fds[1]);
	if (pid > 0)
		return (struct scout){ pid, fds[0], SCOUT_IS_SILENT };
	close(fds[0]);
	return (struct scout){ 0 };
}

int scout_wait(struct scout *scout, int milliseconds)
{
	struct pollfd answered = { .fd = scout->fd, .events = POLLIN };

	if (scout->answer == SCOUT_IS_SILENT && poll(&answered, 1, milliseconds) > 0 &&
	    read(scout->fd, &scout->answer, sizeof(scout->answer)) != sizeof(scout->answer))
		scout->answer = 0;
	return scout->answer;
}

void scout_dismiss(struct scout *scout)
{
	if (!scout->pid)
		return;
	if (scout->answer == SCOUT_IS_SILENT)
		kill(scout->pid, SIGKILL);
	waitpid(scout->pid, NULL, scout->answer == SCOUT_IS_SILENT ? WNOHANG : 0);
	close(scout->fd);
	scout->pid = 0;
}
