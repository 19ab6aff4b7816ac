/*
 * From a log to its causes. A signature recognises a message and makes a clue of it. The log alone
 * then gives each clue its possible causes, and the machine may confirm or refute them.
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
	const char *fix;         /* for people, or the line that `steps` come to */
	struct step_list steps;  /* once the log or the machine has shown what to do */
	struct strlist evidence; /* what that rests on */
};

LIST_OF(cause_list, struct cause);

/* The folders of a compiler command that the log echoes. */
struct echoed_command {
	struct strlist include_dirs, lib_dirs, rpaths;
};

/* One recognised message, however often repeated. Its texts hold no control characters. */
struct clue {
	const struct signature *signature;
	size_t line;
	size_t returns; /* the CRs before it */
	size_t count;
	bool is_warning; /* its program went on */
	const char *text;
	const char *message;
	struct strlist fact_names;
	struct map facts;
	struct echoed_command command;
	const char *site_dir;     /* the site-packages that the message came from, or NULL */
	struct cause_list causes; /* the likeliest first */
};

LIST_OF(clue_list, struct clue);

/* Root causes come before their consequences. Memory does not grow with the log. */
struct clue_list explain_text(const char *bytes, size_t length);
bool explain_stream(int fd, const char *name, struct clue_list *clues, struct error *error);

/* Fits the fixes to the machine that options describe, in place of the log's. */
void explain_for_target(struct clue_list clues, const struct target *target);

/* Settles what the machine can, and orders the clues and their causes anew. */
struct clue_list explain_confirm(struct clue_list clues, const struct diagnosis *diagnosis);

/* Adds the likeliest cause of a failed command's output as an error, if there is one. */
void explain_as_finding(const struct inventory *inventory, const char *output,
                        struct finding_list *findings);

/* Whether there is a check of that name. */
bool explain_has_check(const char *name);

/* NULL if the clue has no fact of that name. */
const char *clue_fact(const struct clue *clue, const char *name);

/* Whether its signature asks for that check of the machine. */
bool clue_wants(const struct clue *clue, const char *check);

#endif
