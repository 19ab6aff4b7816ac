#include "host/watch.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/notice.h"
#include "base/path.h"
#include "host/scout.h"

#define OWN_FDS "/proc/self/fd/"

enum {
	TICK_MS = 250
};

static bool is_started;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *present_path;
static int waited_ms;

/* A large file may take long to arrive from tape or from an object store, and is waited for. */
static void tick(struct scout *scout)
{
	if (!present_path || !waited_ms)
		scout_dismiss(scout);
	if (!present_path)
		return;
	waited_ms += TICK_MS;
	if (waited_ms == WATCH_NOTICE_MS) {
		if (str_starts(present_path, OWN_FDS))
			present_path = str_or(read_link(present_path), present_path);
		notice(str_fmt("%s is not answering; waiting for it", present_path));
		*scout = scout_send(path_dir(present_path));
	}
	if (waited_ms == WATCH_GIVE_UP_MS && scout_wait(scout, 0) == SCOUT_IS_SILENT) {
		notice(str_fmt("cannot go on: %s has stopped answering. Run cudacfg again, or "
		               "put that folder under exclude in the settings",
		               path_dir(present_path)));
		_exit(2);
	}
}

static _Noreturn void *keep_watch(void *unused)
{
	const struct timespec pause = { .tv_nsec = TICK_MS * 1000000L };
	struct scout scout = { 0 };

	(void)unused;
	for (;;) {
		nanosleep(&pause, NULL);
		pthread_mutex_lock(&lock);
		tick(&scout);
		pthread_mutex_unlock(&lock);
	}
}

static void forget_thread(void)
{
	is_started = false;
}

void watch_start(void)
{
	sigset_t all;
	sigset_t before;
	pthread_t thread;

	if (is_started)
		return;
	/* Signals stay the main thread's. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	is_started = pthread_create(&thread, NULL, keep_watch, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_atfork(NULL, NULL, forget_thread);
}

void watch_enter(const char *path)
{
	if (!is_started)
		return;
	pthread_mutex_lock(&lock);
	present_path = path;
	waited_ms = 0;
	pthread_mutex_unlock(&lock);
}

void watch_leave(void)
{
	watch_enter(NULL);
}

ssize_t watched_pread(int fd, void *bytes, size_t size, off_t offset)
{
	char name[sizeof(OWN_FDS) + 16] = "";

	if (is_started)
		snprintf(name, sizeof(name), OWN_FDS "%d", fd);
	watch_enter(name);

	ssize_t length = pread(fd, bytes, size, offset);

	watch_leave();
	return length;
}
