/* Setting the tracer on a build, and reading what it records while the build goes on. */
#ifndef CUDACFG_TRACE_H
#define CUDACFG_TRACE_H

#include "host/machine.h"
#include "tracer/tracer.h"

struct trace {
	const char *library;
	const char *dir; /* private, so that no other user's process can add to the log */
	const char *log;
	int fd;
	off_t offset;          /* of the first record that has not been read */
	struct strbuf records; /* the buffer for reading */
	bool is_damaged;
};

/* Its strings last only as long as the call that it is handed to. */
struct trace_event {
	enum trace_kind kind;
	const char *program;
	const char *dir;  /* the process's working folder */
	const char *path; /* as the process spelt it: of the file, or of the program that starts */
	const char *words, *end; /* of a start; each word ends in a NUL */
};

bool trace_begin(struct trace *trace, struct machine *machine, struct error *error);

/* Changes our own environment, so that the children that start from now on are traced. */
void trace_children(const struct trace *trace, struct strlist rpath);

/* Hands over each event since the last call. */
void trace_read(struct trace *trace,
                void (*on_event)(const struct trace_event *event, void *context), void *context);

struct strlist trace_words(const struct trace_event *event);

/* Removes the log. False if events may have been lost, as on a full disk. */
bool trace_end(struct trace *trace);

#endif
