/* Text that fits the terminal. In a pipe nothing is wrapped or cut, so lines can be searched. */
#ifndef CUDACFG_CLI_LAYOUT_H
#define CUDACFG_CLI_LAYOUT_H

#include "cli/output.h"

/* From now on, prose and tables write paths below that folder as site-packages/... */
void shorten_paths_in(const char *site_dir);

/* A paragraph that starts in column `at`, and whose further lines are indented by `indent`. */
void say_wrapped(FILE *stream, size_t at, size_t indent, const char *text);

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
