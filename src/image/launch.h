/* How the kernel starts a program of an image, and why it may refuse. */
#ifndef CUDACFG_LAUNCH_H
#define CUDACFG_LAUNCH_H

#include "host/machine.h"

struct launch_fault {
	const char *text;
	const char *command; /* that cures it, as root; or else */
	const char *advice;
	bool is_absence; /* which an install at the start may cure */
	bool may_be_mounted;
	bool is_certain; /* to stop the job. The caller sets this, */
	bool is_aside;   /* and this, if the job goes on after it. */
};

LIST_OF(launch_fault_list, struct launch_fault);

struct launch {
	const char *path; /* NULL if there is no such program */
	bool is_binary;
	struct strlist interpreter; /* the words of a script's first line, if it has one */
	struct launch_fault *fault; /* or NULL */
};

/* `name` is looked up on PATH, unless it has a slash. Only a container engine `is_engine`: unlike a
 * shell, it refuses a script that names no interpreter. */
struct launch launch_program(struct machine *machine, const char *name, bool is_engine);

struct launch_fault *fault_of_absence(const char *path);
struct launch_fault *fault_of_line_ends(const char *script);

/* The fault if the image's user may not enter a folder on the way to that path; or NULL. */
struct launch_fault *fault_of_closed_way(struct machine *machine, const char *path);

#endif
