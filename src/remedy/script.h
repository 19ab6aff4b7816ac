/* Steps as commands for a POSIX shell. This is the one place that spells them. */
#ifndef CUDACFG_SCRIPT_H
#define CUDACFG_SCRIPT_H

#include "remedy/step.h"

struct script {
	struct strlist commands;
	struct strlist remarks; /* each is one line, and safe behind a # */
	bool is_dockerfile;     /* the commands are its lines; see dockerfile.h */
};

/* The command that puts folders at the front of a search path, for a note to people. */
const char *prepend_command(const char *variable, struct strlist dirs);

/* The words that make the installer carry out a step, with further options before the packages. */
struct strlist step_arguments(const struct step *step, struct strlist options);

/* Merges the steps first. */
struct script script_of(struct step_list steps);

/*
 * The same for some of a run's steps. A variable gets the value that the `whole` run leaves it
 * with, so that the scripts of one run can be pasted in any order.
 */
struct script script_among(struct step_list steps, struct step_list whole);

/* That script as one line, with any remarks behind a #. */
const char *script_line(struct step_list steps, struct step_list whole);

/* The same for use in a sentence, with the commands between backticks. */
const char *script_in_prose(struct step_list steps, struct step_list whole);

#endif
