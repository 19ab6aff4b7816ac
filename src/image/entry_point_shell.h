/* One shell on the way to an image's job. For the parts of the entry point's module. */
#ifndef CUDACFG_ENTRY_POINT_SHELL_H
#define CUDACFG_ENTRY_POINT_SHELL_H

#include "image/entry_point.h"

#define CLOSERS "fi|esac|done|}"

struct shell {
	struct start_reader *reader;
	const char *path;
	struct strlist arguments;
	struct machine unexported; /* only its variables are used */
	struct map functions;
	bool exits_on_error, exports_all;
	bool has_read_more; /* than its script */
	bool has_unknown_functions;
	bool may_take_arguments; /* as its own, and not as a command */
	bool has_ended;

	/* Of the present command. */
	enum stake stake;
	bool may_not_run;
};

/* Follows a file's commands in this shell; or those of each match in `dir`, which may be NULL. */
void shell_read_file(struct shell *shell, const char *path, enum stake stake);
void shell_read_each(struct shell *shell, const char *dir, const char *pattern);

/* On PATH, or else in the working folder. A script that is read need not be executable. */
const char *script_on_path(struct machine *machine, const char *name);

/* entry_point_words.c. What is not known keeps its $. Past a limit there are no words. */
struct strlist shell_words(const struct shell *shell, const char *text);

/* entry_point_builtins.c. `words` are one command, and not empty. */
void shell_run(struct shell *shell, struct strlist words);

#endif
