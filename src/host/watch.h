/*
 * A thread that notices when a call hangs on a mount that had answered: the mount has died since,
 * or only a part of it has. It names the path. If the call's folder no longer answers at all, it
 * ends the process with status 2, since a call that is under way cannot be given up.
 *
 *	watch_enter(path);
 *	... system calls on that path ...
 *	watch_leave();
 */
#ifndef CUDACFG_WATCH_H
#define CUDACFG_WATCH_H

#include <sys/types.h>

enum {
	WATCH_NOTICE_MS = 2000,
	WATCH_GIVE_UP_MS = 6000,
};

/* Until this is called, there is no thread, and the others cost nothing. */
void watch_start(void);

/* The path is the host's. Both keep errno. */
void watch_enter(const char *path);
void watch_leave(void);

/* pread(), watched. */
ssize_t watched_pread(int fd, void *bytes, size_t size, off_t offset);

#endif
