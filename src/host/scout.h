/* A child process that looks up one name in a folder, to see whether its file system answers. */
#ifndef CUDACFG_SCOUT_H
#define CUDACFG_SCOUT_H

#include <sys/types.h>

struct scout {
	pid_t pid; /* 0 if none is out */
	int fd;
	int answer;
};

enum {
	SCOUT_IS_SILENT = -1
};

struct scout scout_send(const char *dir);

/*
 * 0 if the file system answered, or if no child could be started; errno if it has lost its server
 * and says so; or SCOUT_IS_SILENT if it has not answered within that many more milliseconds.
 */
int scout_wait(struct scout *scout, int milliseconds);

/* Never waits: a child that cannot be killed is left behind, and holds no file of ours open. */
void scout_dismiss(struct scout *scout);

#endif
