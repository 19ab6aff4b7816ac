/* The files that commands read as input. Unlike the machine's, they may be pipes. */
#ifndef CUDACFG_CLI_INPUT_H
#define CUDACFG_CLI_INPUT_H

#include "base/error.h"
#include "report/reports.h"

struct input {
	int fd;
	const char *name;
};

/* NULL and "-" are stdin; with a terminal there, `hint` says what is being waited for. */
bool input_open(struct input *input, const char *path, const char *hint, struct error *error);
void input_close(const struct input *input);

/* Adds the saved reports in a file, or on stdin for "-", to `nodes`. */
bool input_read_reports(const char *path, struct node_list *nodes, struct error *error);

#endif
