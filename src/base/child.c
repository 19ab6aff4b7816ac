#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/interrupt.h"
#include "base/str.h"

enum {
	POLL_MS = 50,
	SLOW_MS = 1000,
	REAP_MS = 1000,
	ATTACHED = -1, /* in place of a descriptor for the output: the child keeps our terminal */
};

struct running {
	const struct child *child;
	pid_t pid;
	int output_fd;
	long deadline_ms;
	long heard_ms; /* when it last printed something */
	struct strbuf output;
	size_t reported; /* how much of the output on_line has seen */
};

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A process group of its own lets us kill the child together with its children. */
static void detach(int output_fd)
{
	const struct rlimit no_core = { 0, 0 };

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &no_core);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output_fd, STDOUT_FILENO);
	dup2(output_fd, STDERR_FILENO);
}

/*
 * A failed exec writes errno to `failure_fd`, so a missing program differs from a failing one.
 * posix_spawn() tells them apart only from glibc 2.24.
 */
static _Noreturn void become_child(const struct child *child, int output_fd, int failure_fd)
{
	if (output_fd == ATTACHED)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	else
		detach(output_fd);
	if (child->has_only_settings)
		clearenv();
	for_each (const char, setting, child->settings)
		putenv(str_dup(setting));
	if (child->function) {
		close(failure_fd);

		int status = child->function(child->context);

		fflush(stdout);
		_exit(status);
	}
	if (!child->dir || chdir(child->dir) == 0)
		execv(child->argv.items[0], (char *const *)(void *)child->argv.items);

	int cause = errno;

	_exit(write(failure_fd, &cause, sizeof(cause)) < 0 ? 126 : 127);
}

/* Returns 0, or the errno that kept the child from starting. */
static int start(const struct child *child, int output_fd, pid_t *pid)
{
	int failure[2];

	if (pipe2(failure, O_CLOEXEC) != 0)
		return errno;
	signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the exit status */
	fflush(NULL);
	*pid = fork();
	if (*pid == 0)
		become_child(child, output_fd, failure[1]);

	int cause = *pid < 0 ? errno : 0;

	close(failure[1]);
	if (*pid > 0 && read(failure[0], &cause, sizeof(cause)) > 0)
		waitpid(*pid, NULL, 0);
	close(failure[0]);
	return cause;
}

static void report_lines(struct running *running)
{
	const char *text = strbuf_text(&running->output);

	for (const char *end;
	     running->child->on_line && (end = strchr(text + running->reported, '\n'));) {
		const char *line = text + running->reported;

		running->reported = (size_t)(end + 1 - text);
		running->child->on_line(str_ndup(line, (size_t)(end - line)),
		                        running->child->context);
	}
	if (running->child->forgets_lines && running->reported) {
		running->output.length -= running->reported;
		memmove(running->output.data, text + running->reported, running->output.length + 1);
		running->reported = 0;
	}
}

static bool is_silent(const struct running *running)
{
	int seconds = running->child->silent_seconds;

	return seconds && now_ms() >= running->heard_ms + 1000L * seconds;
}

static bool is_given_up(const struct running *running)
{
	return is_silent(running) || (running->child->should_stop && *running->child->should_stop);
}

static bool may_go_on(const struct running *running)
{
	return now_ms() < running->deadline_ms && !interrupt_pending() && !is_given_up(running);
}

static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

static void collect_output(struct running *running)
{
	struct pollfd readable = { .fd = running->output_fd, .events = POLLIN };
	const char *notice = running->child->if_slow;
	long slow_at_ms = now_ms() + SLOW_MS;
	char block[4 * KIB];

	while (may_go_on(running)) {
		if (notice && now_ms() >= slow_at_ms) {
			fprintf(stderr, "cudacfg: %s\n", notice);
			notice = NULL;
		}

		/* A daemon that it started, such as a compiler cache, keeps the pipe open. */
		bool ended = has_ended(running->pid);
		bool is_quiet = poll(&readable, 1, POLL_MS) <= 0;

		if (is_quiet && ended)
			return;
		if (is_quiet)
			continue;

		ssize_t length = read(running->output_fd, block, sizeof(block));

		if (length <= 0)
			return;
		if (running->output.length < MAX_CHILD_OUTPUT)
			strbuf_add_bytes(&running->output, block, strnlen(block, (size_t)length));
		report_lines(running);
		running->heard_ms = now_ms();
	}
}

static bool reap(pid_t pid, long deadline_ms, bool interruptible, int *status)
{
	const struct timespec pause = { .tv_nsec = 100000 };

	while (waitpid(pid, status, WNOHANG) == 0) {
		if (now_ms() >= deadline_ms || (interruptible && interrupt_pending()))
			return false;
		nanosleep(&pause, NULL);
	}
	return true;
}

static struct child_result result_of(int status)
{
	if (WIFSIGNALED(status))
		return (struct child_result){ CHILD_KILLED, WTERMSIG(status), NULL };
	return (struct child_result){ CHILD_EXITED, WEXITSTATUS(status), NULL };
}

static struct child_result finish(struct running *running)
{
	int status = 0;

	collect_output(running);
	if (!is_given_up(running) && reap(running->pid, running->deadline_ms, true, &status))
		return result_of(status);
	kill(-running->pid, SIGKILL);
	/* A process stuck in the driver cannot die, so this wait has a limit. */
	reap(running->pid, now_ms() + REAP_MS, false, &status);
	if (interrupt_pending())
		return (struct child_result){ CHILD_KILLED, SIGINT, NULL };
	return (struct child_result){ CHILD_TIMED_OUT,
		                      is_silent(running) ? running->child->silent_seconds
		                                         : running->child->seconds,
		                      NULL };
}

struct child_result child_run(const struct child *child)
{
	int output[2];

	if (pipe2(output, O_CLOEXEC) != 0)
		return (struct child_result){ CHILD_NOT_STARTED, errno, "" };
	interrupt_hold();

	struct running running = { .child = child,
		                   .output_fd = output[0],
		                   .heard_ms = now_ms(),
		                   .deadline_ms = now_ms() + 1000L * child->seconds };
	int cause = start(child, output[1], &running.pid);

	close(output[1]);

	struct child_result result =
		cause ? (struct child_result){ CHILD_NOT_STARTED, cause, NULL } : finish(&running);

	close(output[0]);
	interrupt_release();
	result.output = strbuf_text(&running.output);
	return result;
}

/* The terminal sends Ctrl-C to the child too, so it gets a moment to act on that first. */
static int wait_attached(pid_t pid)
{
	const struct timespec pause = { .tv_nsec = POLL_MS * 1000000L };
	long patience_ms = REAP_MS;
	int status = 0;

	while (waitpid(pid, &status, WNOHANG) == 0) {
		nanosleep(&pause, NULL);
		if (interrupt_pending() && patience_ms > 0 && (patience_ms -= POLL_MS) <= 0)
			kill(pid, SIGTERM);
	}
	return status;
}

struct child_result child_run_attached(const struct child *child)
{
	pid_t pid = 0;

	interrupt_hold();

	int cause = start(child, ATTACHED, &pid);
	int status = cause ? 0 : wait_attached(pid);

	interrupt_release();
	return cause ? (struct child_result){ CHILD_NOT_STARTED, cause, NULL } : result_of(status);
}

bool child_succeeded(const struct child_result *result)
{
	return result->end == CHILD_EXITED && result->code == 0;
}

const char *child_end_text(const struct child_result *result)
{
	switch (result->end) {
	case CHILD_EXITED:
		return str_fmt("exited with status %d", result->code);
	case CHILD_KILLED:
		return str_fmt("was killed by signal %d (%s)", result->code,
		               strsignal(result->code));
	case CHILD_TIMED_OUT:
		return str_fmt("timed out after %d s", result->code);
	default:
		return str_fmt("could not be started: %s", strerror(result->code));
	}
}
