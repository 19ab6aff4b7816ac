/*
 * The inside of a proof: the probe is built and run in four stages, and the parts follow. A part is
 * one more stage, so the same functions end both.
 */
#ifndef CUDACFG_ATTEMPT_H
#define CUDACFG_ATTEMPT_H

#include "base/child.h"
#include "prove/tally.h"

struct attempt {
	const struct plan *plan;
	const struct proof_options *options;
	struct proof *proof;
	const char *dir;
	enum stage_name current;
	struct stage *part;  /* the one that was begun last, or NULL during the four stages */
	struct version cuda; /* that the probe's cuDNN is built for, once it has loaded */
};

/* Adds a part, and makes it the current stage. */
void attempt_begin_part(struct attempt *attempt, const char *name);

/* Ends the current stage, and moves on to the next. */
void attempt_end_stage(struct attempt *attempt, enum stage_status status, const char *detail);

/*
 * The same with a child's outcome, whose output is shown unless it passed or did not run. A failure
 * gets a finding, unless an error explains it already.
 */
void attempt_conclude(struct attempt *attempt, struct outcome outcome, bool used_gpu);

/* The same with an outcome for each GPU. A busy GPU makes the stage inconclusive. */
void attempt_conclude_gpus(struct attempt *attempt, const struct tally *tally);

/* The load and run stages. */
void attempt_execute(struct attempt *attempt);

/* What every child that uses a GPU gets in its environment. */
struct strlist attempt_settings(const struct attempt *attempt);

/* Ends the load stage. `numbers` has the probe's lines, such as "cudnn-header". */
void attempt_judge_load(struct attempt *attempt, const struct map *numbers);

/* What is wrong with the files that are mapped so far, or NULL. Strays get a finding. */
const char *attempt_check_mapped(struct attempt *attempt);

/* Adds the driver's findings, and returns the message of the first fault, or NULL. */
const char *attempt_add_driver_faults(struct attempt *attempt);

/*
 * Settles a run that found no GPU. Returns the fault of this machine that explains it,
 * and adds its finding; or NULL if the machine plainly has none for this process.
 */
const char *attempt_blame_absence(struct attempt *attempt, const char *symptom);

/* The same, and ends the current stage accordingly. */
void attempt_judge_absence(struct attempt *attempt, const char *symptom);

/*
 * A driver that is not meant to have a GPU may refuse to start before it looks for one.
 * Returns why there is no GPU if the probe's failure is such a refusal, or else NULL.
 */
const char *refusal_without_gpu(const struct inventory *inventory, const char *failure);

/* NVRTC and the graph API, with the files that the probe mapped. */
void attempt_graph_parts(struct attempt *attempt);

/* Adds the part that compiles a kernel with that NVRTC, and returns whether it could. */
bool attempt_nvrtc(struct attempt *attempt, const char *nvrtc);

/* The import and a convolution, in the framework's own Python. */
void attempt_framework(struct attempt *attempt);

#endif
