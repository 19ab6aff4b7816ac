/* From a log to its causes. data/signatures.cfg holds the forms that are recognised. */
#ifndef CUDACFG_EXPLAIN_EXPLAIN_H
#define CUDACFG_EXPLAIN_EXPLAIN_H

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
	struct step_list steps;  /* once the machine has shown what to do */
	struct strlist evidence; /* from the machine */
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
	size_t count;
	const char *text;
	const char *message;
	struct strlist fact_names;
	struct map facts;
	struct echoed_command command;
	struct cause_list causes; /* the likeliest first */
};

LIST_OF(clue_list, struct clue);

/* Root causes come before their consequences. Memory does not grow with the log. */
struct clue_list explain_text(const char *bytes, size_t length);
bool explain_stream(int fd, const char *name, struct clue_list *clues, struct error *error);

/* confirm.c: settles what the machine can, and orders the clues and their causes anew. */
void explain_confirm(struct clue_list clues, const struct diagnosis *diagnosis);

/* confirm.c: adds the likeliest cause of a failed command's output as an error, if there is one. */
void explain_as_finding(const struct inventory *inventory, const char *output,
                        struct finding_list *findings);

const char *clue_fact(const struct clue *clue, const char *name);

/* clue.c, for match.c: fills in the message and the causes. False if the facts show it is none. */
bool clue_interpret(struct clue *clue);
void clues_sort(struct clue_list clues);

#endif
