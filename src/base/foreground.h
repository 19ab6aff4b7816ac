/*
 * A child that stands in for cudacfg. It shares our terminal and process group, gets the signals
 * that are sent to us, and dies if we are killed.
 *
 *	foreground_start(&child, command);
 *	while (!foreground_has_ended(&child, 100))
 *		...
 *	return foreground_pass_on(&child);
 */
#ifndef CUDACFG_FOREGROUND_H
#define CUDACFG_FOREGROUND_H

#include <signal.h>

#include "base/list.h"

struct foreground {
	pid_t pid;
	int status; /* as from waitpid() */
	sigset_t relayed;
};

/* Becomes the command, which is looked for on PATH. If it cannot, it returns a shell's status. */
int become_command(struct strlist command);

/* From here on, our signals are held for the child. False, with errno, if no process can be made.
 */
bool foreground_start(struct foreground *child, struct strlist command);

/* Waits for at most that long. */
bool foreground_has_ended(struct foreground *child, int milliseconds);

/* Returns the child's exit status, or dies of the signal that killed it. */
int foreground_pass_on(const struct foreground *child);

#endif
