/* Child processes, started from argument vectors and held to a time limit. */
#ifndef CUDACFG_CHILD_H
#define CUDACFG_CHILD_H

#include "base/list.h"

struct child {
	/* Either a program, whose first word is a path, or a function to call after fork(). */
	struct strlist argv;
	int (*function)(void *context);

	struct strlist settings; /* NAME=value, added to our environment; a bare NAME is removed */
	bool has_only_settings;  /* in place of our environment */
	const char *dir;         /* to run in, or NULL */
	int seconds;
	int silent_seconds;  /* a second limit, on the time without output; 0 for none */
	const char *if_slow; /* a line for stderr once it has taken a second; may be NULL */
	void (*on_line)(const char *line, void *context); /* may be NULL */
	bool forgets_lines;      /* that on_line has seen, so that it sees any number of them */
	const bool *should_stop; /* ends the child as its time limit would; may be NULL */
	void *context;
};

enum child_end {
	CHILD_EXITED,      /* code: the exit status */
	CHILD_KILLED,      /* code: the signal */
	CHILD_TIMED_OUT,   /* code: the limit in seconds */
	CHILD_NOT_STARTED, /* code: errno */
};

struct child_result {
	enum child_end end;
	int code;
	const char *output; /* stdout and stderr together, up to MAX_CHILD_OUTPUT */
};

/* Runs the child to its end. At the limit, or on an interrupt, it and its children are killed. */
struct child_result child_run(const struct child *child);

/* The cores that this process may run on. */
int usable_cores(void);

LIST_OF(child_list, const struct child);

/*
 * The same for several, one on each core and at most eight at a time. Returns their results, in
 * the children's order. `on_end`, which may be NULL, gets each as it comes, with that child's
 * context. After an interrupt, no further child is started, and each counts as killed.
 */
struct child_result *child_run_all(struct child_list children,
                                   void (*on_end)(const struct child_result *result,
                                                  void *context));

/*
 * Runs a program for as long as it takes, on our terminal, with its stdout on our stderr. An
 * interrupt is passed on, and the child may clean up. Its output is not kept, and only `argv`
 * and `settings` count.
 */
struct child_result child_run_attached(const struct child *child);

bool child_succeeded(const struct child_result *result);
/* The end of a sentence about the child: "exited with status 1". */
const char *child_end_text(const struct child_result *result);

#endif
