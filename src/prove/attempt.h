/* The inside of a proof: proof.c builds the probe, and outcome.c runs it and judges its report. */
#ifndef CUDACFG_PROVE_ATTEMPT_H
#define CUDACFG_PROVE_ATTEMPT_H

#include "base/child.h"
#include "prove/proof.h"

struct attempt {
	const struct plan *plan;
	const struct proof_options *options;
	struct proof *proof;
	const char *dir;
	enum stage_name current;
};

/* Ends the current stage, and moves on to the next. */
void attempt_end_stage(struct attempt *attempt, enum stage_status status, const char *detail);

/* Fails the current stage with a child's output, and adds the finding that explains it. */
void attempt_fail(struct attempt *attempt, const char *detail, const char *output);

/* The load and run stages. */
void attempt_execute(struct attempt *attempt);

#endif
