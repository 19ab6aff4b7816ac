/*
 * Text that fits the screen. Prose is wrapped at 100 columns, or at the edge of a narrower
 * terminal, but never inside a path or between backticks. Commands and tables stay whole in a pipe.
 */
#ifndef CUDACFG_CLI_LAYOUT_H
#define CUDACFG_CLI_LAYOUT_H

#include "cli/output.h"

/* From now on, prose and tables write paths below that folder as site-packages/... */
void shorten_paths_in(const char *site_dir);

/* A paragraph that starts in column `at`, and whose further lines are indented by `indent`. */
void say_wrapped(FILE *stream, size_t at, size_t indent, const char *text);

/* The same from the start of a line. Its further lines are indented a little more. */
void say_indented(FILE *stream, size_t indent, const char *text);

/* The word that starts a paragraph. The first three are verdicts, from the worst to the best. */
enum label {
	LABEL_FAILED,
	LABEL_UNSURE,
	LABEL_OK,
	LABEL_ERROR,
	LABEL_WARNING,
	LABEL_NOT_CHECKED,
	LABEL_NOTE,
	LABEL_HELP,
};

const char *label_name(enum label label);
void say_labelled(FILE *stream, enum label label, const char *text);

/* On stderr, with "cudacfg: " before every line, so that it stands out in another program's log. */
void remark(const char *format, ...) PRINTF_LIKE(1, 2);

/* Ends a failure in a log, where nothing else says which program has failed. */
void sign_off(const char *outcome);

/* A command to paste: its paths stay whole, and its lines are continued with a backslash. */
void say_command(FILE *stream, size_t indent, const char *command);

/* A remark for among such commands, behind a # on every line. */
void say_comment(FILE *stream, size_t indent, const char *text);

LIST_OF(table, struct strlist);

void table_add(struct table *table, struct strlist cells);

/*
 * Aligned, with the first row as the heading. If it is too wide, the `optional` columns go, in that
 * order, and then the last column loses its start, or moves to a line of its own.
 */
void table_print(FILE *stream, struct table table, struct strlist optional);

#endif
