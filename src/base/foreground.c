#include "base/foreground.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/notice.h"
#include "base/pool.h"

enum {
	STATUS_CANNOT_EXECUTE = 126, /* as a shell reports them */
	STATUS_NOT_FOUND = 127,
	STATUS_KILLED = 128,
};

int become_command(struct strlist command)
{
	execvp(command.items[0], (char *const *)(void *)command.items);

	int cause = errno;

	notice(str_fmt("cannot run %s: %s", command.items[0], strerror(cause)));
	return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

bool foreground_start(struct foreground *child, struct strlist command)
{
	/* The shell has to see us stop along with the child. */
	static const int stops[] = { SIGTSTP, SIGTTIN, SIGTTOU };
	pid_t parent = getpid();
	sigset_t before;

	sigfillset(&child->relayed);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		sigdelset(&child->relayed, stops[i]);
	sigprocmask(SIG_BLOCK, &child->relayed, &before);

	/* While SIGCHLD is ignored, the kernel keeps no exit status. */
	void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);

	child->pid = fork();
	if (child->pid > 0 && interrupt_pending())
		kill(child->pid, interrupt_exchange(0));
	if (child->pid)
		return child->pid > 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		raise(SIGKILL);
	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, &before, NULL);
	_exit(become_command(command));
}

/* The terminal signals the whole group, except that only a session's leader hears of a hang-up. */
static bool has_reached_child(const struct foreground *child, const siginfo_t *received)
{
	if (received->si_code == SI_KERNEL)
		return received->si_signo != SIGHUP || getsid(0) != getpid();
	return received->si_signo == SIGCHLD || received->si_pid == child->pid ||
	       received->si_pid == getpid();
}

bool foreground_has_ended(struct foreground *child, int milliseconds)
{
	const struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	siginfo_t received;

	if (sigtimedwait(&child->relayed, &received, &limit) > 0 &&
	    !has_reached_child(child, &received))
		kill(child->pid, received.si_signo);
	return waitpid(child->pid, &child->status, WNOHANG) != 0;
}

int foreground_pass_on(const struct foreground *child)
{
	sigset_t fatal;

	if (!WIFSIGNALED(child->status))
		return WEXITSTATUS(child->status);

	int number = WTERMSIG(child->status);

	/* Our core would replace the child's. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(number, SIG_DFL);
	raise(number);
	sigemptyset(&fatal);
	sigaddset(&fatal, number);
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	return STATUS_KILLED + number;
}
