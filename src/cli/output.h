/* Printing. Whatever goes through here has its control characters taken out. */
#ifndef CUDACFG_CLI_OUTPUT_H
#define CUDACFG_CLI_OUTPUT_H

#include "report/json.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD,
};

/* A line break in an argument is shown as '?', so that no path can forge a line. */
void say(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* For text whose line breaks are meant. */
void say_lines(FILE *stream, const char *text);
/* In colour on a terminal, unless NO_COLOR is set. */
void say_in(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);

/* A line on stderr that the next one replaces, on a terminal only. NULL clears it. */
void show_status(const char *text);
/* The same for struct scan_request. */
void show_progress(const char *dir, size_t folders);

bool is_terminal(FILE *stream);

/* Prints the members as one document with its schema, and takes over the reference. */
void print_json(json_t *members);

/* Flushes stdout, and turns `status` into an error if anything was lost. */
int output_finish(int status);

#endif
