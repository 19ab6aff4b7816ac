#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/interrupt.h"
#include "base/pool.h"
#include "base/str.h"

enum {
	POLL_MS = 50,
	SLOW_MS = 1000,
	REAP_MS = 1000,
	MAX_AT_ONCE = 8, /* an import of a framework takes up to a gigabyte */
	ATTACHED = -1,   /* in place of a descriptor for the output: the child keeps our terminal */
};

struct running {
	const struct child *child;
	size_t index; /* among those of child_run_all() */
	pid_t pid;
	int output_fd;
	long deadline_ms;
	long heard_ms; /* when it last printed something */
	long slow_ms;  /* when to print `if_slow`; 0 once that is done */
	int cause;     /* the errno that kept it from starting, or 0 */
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

/* Takes some output, and waits that long for it. False once no more is to be waited for. */
static bool collect_output(struct running *running, int wait_ms)
{
	struct pollfd readable = { .fd = running->output_fd, .events = POLLIN };
	char block[4 * KIB];

	if (running->cause || !may_go_on(running))
		return false;
	if (running->slow_ms && now_ms() >= running->slow_ms) {
		fprintf(stderr, "cudacfg: %s\n", running->child->if_slow);
		running->slow_ms = 0;
	}

	/* A daemon that it started, such as a compiler cache, keeps the pipe open. */
	bool ended = has_ended(running->pid);

	if (poll(&readable, 1, wait_ms) <= 0)
		return !ended;

	ssize_t length = read(running->output_fd, block, sizeof(block));

	if (length <= 0)
		return false;
	if (running->output.length < MAX_CHILD_OUTPUT)
		strbuf_add_bytes(&running->output, block, strnlen(block, (size_t)length));
	report_lines(running);
	running->heard_ms = now_ms();
	return true;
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

static struct child_result await_end(struct running *running)
{
	int status = 0;

	if (running->cause)
		return (struct child_result){ CHILD_NOT_STARTED, running->cause, NULL };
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

static struct running begin(const struct child *child)
{
	struct running running = { .child = child,
		                   .output_fd = -1,
		                   .heard_ms = now_ms(),
		                   .slow_ms = child->if_slow ? now_ms() + SLOW_MS : 0,
		                   .deadline_ms = now_ms() + 1000L * child->seconds };
	int output[2];

	if (pipe2(output, O_CLOEXEC) != 0) {
		running.cause = errno;
		return running;
	}
	running.output_fd = output[0];
	running.cause = start(child, output[1], &running.pid);
	close(output[1]);
	return running;
}

static struct child_result finish(struct running *running)
{
	struct child_result result = await_end(running);

	if (running->output_fd >= 0)
		close(running->output_fd);
	result.output = strbuf_text(&running->output);
	return result;
}

struct child_result child_run(const struct child *child)
{
	interrupt_hold();

	struct running running = begin(child);

	while (collect_output(&running, POLL_MS))
		continue;

	struct child_result result = finish(&running);

	interrupt_release();
	return result;
}

static void wait_for_any(const struct running *group, size_t count)
{
	struct pollfd readable[MAX_AT_ONCE];

	for (size_t i = 0; i < count; i++)
		readable[i] = (struct pollfd){ .fd = group[i].output_fd, .events = POLLIN };
	poll(readable, count, POLL_MS);
}

int usable_cores(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : MAX_AT_ONCE;
}

static size_t how_many_at_once(void)
{
	return (size_t)(usable_cores() < MAX_AT_ONCE ? usable_cores() : MAX_AT_ONCE);
}

struct child_result *child_run_all(struct child_list children,
                                   void (*on_end)(const struct child_result *result, void *context))
{
	struct child_result *results = pool_alloc(children.count * sizeof(*results));
	struct running group[MAX_AT_ONCE];
	size_t at_once = how_many_at_once(), begun = 0, count = 0;

	interrupt_hold();
	do {
		for (; count < at_once && begun < children.count && !interrupt_pending(); begun++) {
			group[count] = begin(children.items[begun]);
			group[count++].index = begun;
		}
		wait_for_any(group, count);
		for (size_t i = count; i-- > 0;) {
			if (collect_output(&group[i], 0))
				continue;
			results[group[i].index] = finish(&group[i]);
			if (on_end)
				on_end(&results[group[i].index], group[i].child->context);
			group[i] = group[--count];
		}
	} while (count || (begun < children.count && !interrupt_pending()));
	while (begun < children.count)
		results[begun++] = (struct child_result){ CHILD_KILLED, SIGINT, "" };
	interrupt_release();
	return results;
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
