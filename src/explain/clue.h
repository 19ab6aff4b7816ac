/* The inside of explain/: the stages through which a clue goes. */
#ifndef CUDACFG_CLUE_H
#define CUDACFG_CLUE_H

#include "base/pattern.h"
#include "explain/explain.h"
#include "explain/logtext.h"

/* What the signatures have found in a log. */
struct sightings {
	struct clue_list clues;
	struct clue_list settings; /* of the signatures without causes */
	/* The last few lines that report a failure, and that only sound like one; the last first.
	 */
	struct clue_list failures, complaints;
	struct strlist omissions;
};

/* Feed the log to the text that the first returns, and then hand that to the second. */
struct logtext *matcher_begin(void);
struct sightings matcher_end(struct logtext *log);

/* A NULL value sets nothing. */
void clue_set_fact(struct clue *clue, const char *name, const char *value);
/* NULL if it has no cause with that id. */
struct cause *clue_cause(const struct clue *clue, const char *id);
/* Adds the cause if need be, and returns it. */
struct cause *clue_put_first(struct clue *clue, const char *id);
/* Whether its facts meet a `when` of the tables, which may be NULL. */
bool clue_meets(const struct clue *clue, const char *when);
/* Whether its log is from a program in another language than Python. */
bool clue_rules_out_pip(const struct clue *clue);
/* A table's `says` and `fix` with the facts put in. A fix is NULL if it does not suit the log. */
const char *clue_sentence(const struct clue *clue, const char *says);
const char *clue_fix(const struct clue *clue, const char *fix);
/* The architecture of the GPU that the log is about, or 0. */
int clue_sm(const struct clue *clue);
/* Fills in the message and the causes. False if the facts show that it is no clue. */
bool clue_interpret(struct clue *clue);
/* Makes the steps the cause's fix, if there are any. */
void cause_set_steps(struct cause *cause, struct step_list steps);

/* What a message means: at first what its signature says, until a reader knows better. */
struct reading {
	const char *says, *fix;
	struct strlist ids;
};

/* Runs the reader of the signature's `kind`, if any. False if it is no clue. */
bool clue_read(struct clue *clue, struct reading *reading);

/* "CUDA 12.8 or later", or "a CUDA before 13"; NULL for an unknown architecture. */
const char *toolkits_for(const struct arch *arch);

/* A clue without a signature yet, for the line of that offset, which shows the match. */
struct clue *clue_at(const struct logtext *log, size_t at, struct extent match);
/* Adds what the text around the offset tells: the package, and the command. */
void clue_read_surroundings(struct clue *clue, const struct logtext *log, size_t at);

/* Whether the line's level, before that offset, is less than an error. */
bool line_is_warning(const struct logtext *log, size_t at);

/* Whether a line of a failure only passes on that of another program. */
bool line_is_relay(const struct clue *line);
/* Whether a success follows it; and whether a signature has recognised it. */
bool line_is_outlived(const struct clue *line, const struct sightings *sightings);
bool line_is_known(const struct clue *line, const struct sightings *sightings);
/* Of the failures that no signature knows, the one that stopped the program; or NULL. */
struct clue *last_failure(const struct sightings *sightings);

/* Without the warnings that a later success has shown to be harmless. Marks those that are asides.
 */
struct clue_list clues_weigh(const struct sightings *sightings);
/* Whether it may be what stopped the program. */
bool clue_is_telling(const struct clue *clue);
/* The likeliest first, and each message once. */
struct clue_list clues_arrange(struct clue_list clues);

/*
 * The machine shows this cause, and so rules out the others. Without steps, its usual
 * fix stays. Returns the cause, which is added if the clue did not have it.
 */
struct cause *clue_settle(struct clue *clue, const char *id, const char *evidence,
                          struct step_list steps);
/* The machine rules this cause out, if the clue has it. */
void clue_refute(struct clue *clue, const char *id, const char *evidence);
void clue_refute_all(struct clue *clue, const char *evidence);

/* The checks that a signature may name. data/signatures.cfg says what each looks at. */
typedef void confirmer(struct clue *clue, const struct diagnosis *diagnosis);

#endif
