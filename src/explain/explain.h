/*
 * From a log to its causes. A signature recognises a message and makes a clue of it. The log alone
 * then gives each clue its possible causes, and the machine may confirm or refute them. If no
 * signature knows what stopped the program, the facts around that line make a less sure clue.
 */
#ifndef CUDACFG_EXPLAIN_H
#define CUDACFG_EXPLAIN_H

#include "diagnose/diagnose.h"
#include "explain/signatures.h"

enum confirmation {
	CAUSE_REFUTED,
	CAUSE_UNKNOWN,
	CAUSE_CONFIRMED,
};

struct cause {
	const char *id;
	enum confirmation confirmation;
	const char *fix;            /* for people, or the line that `steps` come to */
	struct step_list steps;     /* once the log or the machine has shown what to do */
	struct step_list whole_run; /* what script_among() needs beside them */
	struct strlist evidence;    /* what that rests on */

	/* What the fix is made from. Each may be NULL. */
	const char *own_fix; /* as a table has it, without the facts */
	const struct situation *situation;
	const struct scene_fault *fault;
};

LIST_OF(cause_list, struct cause);

/* The folders of a compiler command that the log echoes. */
struct echoed_command {
	struct strlist include_dirs, lib_dirs, rpaths;
};

/* What a clue rests on, from the surest to the least sure. */
enum basis {
	BASIS_SIGNATURE,
	BASIS_ENVIRONMENT, /* a finding about the failing package, in the environment here */
	BASIS_VERSIONS,    /* that the log shows */
	BASIS_WORDING,     /* of the line that failed */
	BASIS_NONE,        /* it only names that line */
};

/* One message, however often repeated. Its texts hold no control characters. */
struct clue {
	const struct signature *signature;
	enum basis basis;
	size_t line;
	size_t returns; /* the CRs before it */
	size_t count;
	size_t last_offset; /* of its last repeat, in the log's text */
	bool is_warning;    /* its program went on */
	bool is_aside;      /* it has nothing to do with what stopped the program */
	const char *text;
	const char *wording; /* of the last failure: its message, which may go on past the line */
	const char *message;
	struct strlist fact_names;
	struct map facts;
	const struct clue *scene; /* whose facts hold for the whole log; or NULL */
	struct echoed_command command;
	const char *site_dir;     /* the site-packages that the message came from, or NULL */
	struct strlist packages;  /* of its traceback, the innermost first */
	struct cause_list causes; /* the likeliest first */
};

LIST_OF(clue_list, struct clue);

struct explanation {
	struct clue_list clues; /* what stopped the program first, and causes before consequences */
	struct strlist omissions; /* a sentence for each limit that the log went past */
};

/*
 * Memory does not grow with the log. What options have given of the `target` takes the place of
 * what the log says; it may be NULL.
 */
bool explain_stream(int fd, const char *name, const struct target *target,
                    struct explanation *explanation, struct error *error);
struct explanation explain_text(const char *bytes, size_t length);

/* Only the clues that a signature has recognised in a command's output. */
struct clue_list explain_output(const char *output);

/* Settles what the machine can, and orders the clues and their causes anew. */
struct clue_list explain_confirm(struct clue_list clues, const struct diagnosis *diagnosis);

/* Adds the likeliest cause of a failed command's output as an error, if there is one. */
void explain_as_finding(const struct inventory *inventory, const char *output,
                        struct finding_list *findings);

/* Whether there is a check of that name. */
bool explain_has_check(const char *name);

/* NULL if neither the clue nor its scene has a fact of that name. */
const char *clue_fact(const struct clue *clue, const char *name);

/* Whether its signature asks for that check of the machine. */
bool clue_wants(const struct clue *clue, const char *check);

#endif
