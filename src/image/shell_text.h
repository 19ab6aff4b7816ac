/* Cuts the text of a shell script into simple commands. */
#ifndef CUDACFG_SHELL_TEXT_H
#define CUDACFG_SHELL_TEXT_H

#include "base/list.h"

/* Stands for the output of a command, in $(...) or backquotes. */
#define UNKNOWN_OUTPUT "$()"

enum shell_joint {
	JOINT_END, /* of a line or of the text, or a semicolon */
	JOINT_AND,
	JOINT_OR,
	JOINT_PIPE,
	JOINT_BACKGROUND,
	JOINT_OPEN,
	JOINT_CLOSE,
};

struct shell_command {
	const char *text;       /* with its quotes and keywords; empty only before a bracket */
	enum shell_joint joint; /* that follows it */
};

LIST_OF(shell_command_list, struct shell_command);

/* Comments and here-documents are left out. */
struct shell_command_list shell_commands(const char *text);

#endif
