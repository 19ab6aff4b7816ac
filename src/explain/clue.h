/* The inside of explain/: the stages through which a clue goes. */
#ifndef CUDACFG_CLUE_H
#define CUDACFG_CLUE_H

#include "explain/explain.h"
#include "explain/logtext.h"

/* A NULL value sets nothing. */
void clue_set_fact(struct clue *clue, const char *name, const char *value);
/* NULL if it has no cause with that id. */
struct cause *clue_cause(const struct clue *clue, const char *id);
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

/* Adds what the text around the offset tells: the package, and the command. */
void clue_read_surroundings(struct clue *clue, const struct logtext *log, size_t at);

/* The likeliest first, and each message once. */
struct clue_list clues_arrange(struct clue_list clues);

/* Fits the fixes to what the log's `settings` say of its GPU, driver and packages. */
void clues_tailor(struct clue_list clues, struct clue_list settings);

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
