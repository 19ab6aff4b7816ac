/* Where the shell's start-up files set a variable. */
#ifndef CUDACFG_STARTUP_H
#define CUDACFG_STARTUP_H

#include "host/machine.h"

/* Those files also hold tokens and passwords, so nothing else of a line leaves this module. */
struct shell_assignment {
	const char *file;
	size_t line;
	const char *text;  /* "export PATH=/x:$PATH", with what a command prints as $(...) */
	const char *value; /* the part of the text that is assigned */
};

LIST_OF(shell_assignment_list, struct shell_assignment);

/* In the syntax of sh, csh or fish, in the order in which the files are most likely to matter. */
struct shell_assignment_list startup_assignments(struct machine *machine, const char *variable);

#endif
