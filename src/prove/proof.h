/* Carrying out a plan: compile, link, load and run. */
#ifndef CUDACFG_PROOF_H
#define CUDACFG_PROOF_H

#include "prove/proof_plan.h"

enum {
	/* A cuDNN that has to compile its PTX for a newer GPU takes minutes the first time. */
	DEFAULT_SECONDS = 300
};

enum stage_name {
	STAGE_COMPILE,
	STAGE_LINK,
	STAGE_LOAD,
	STAGE_RUN,
	STAGE_COUNT,
};

enum stage_status {
	STAGE_NOT_RUN,
	STAGE_PASSED,
	STAGE_FAILED,
	STAGE_INCONCLUSIVE, /* a GPU was busy, or there was an error that may be cudacfg's own */
	STAGE_BUSY,         /* only of one GPU */
};

struct stage {
	const char *name;
	enum stage_status status;
	const char *detail;
	struct strlist per_gpu;  /* the detail in pieces, if it has one for each GPU */
	struct strlist commands; /* quoted for a shell */
	struct strlist output;   /* the relevant lines of a failure */
};

LIST_OF(stage_list, struct stage);

struct device_result {
	int index;
	const char *name;         /* or NULL */
	enum stage_status status; /* the worst of all that ran on it */
	const char *detail;
	bool is_measured;
	double largest_error;
	double milliseconds;
};

LIST_OF(device_list, struct device_result);

struct proof {
	const char *label;
	struct stage stages[STAGE_COUNT];
	struct stage_list parts; /* further checks, each in a process of its own */
	struct strlist loaded;
	struct device_list devices;
	struct finding_list findings;
	bool is_of_imports; /* its parts are Python modules, and it has no stages */
	bool is_unproved;   /* nothing failed, but there was no GPU or nothing to run on it */
};

LIST_OF(proof_list, struct proof);

struct proof_options {
	bool no_gpu;
	int device; /* -1 for each */
	int seconds;
	const char *keep;                            /* a folder for a reproducer, or NULL */
	void (*on_stage)(const struct stage *stage); /* as each one ends; may be NULL */
};

/* Fails only if the proof cannot be attempted; a failed stage is a result. */
struct proof *prove(const struct plan *plan, const struct proof_options *options,
                    struct error *error);

/* A proof of which no stage has run, for that reason. */
struct proof proof_not_run(const char *label, const char *reason);

/* The first stage or part that has that status, or that failed; or NULL. */
const struct stage *proof_stage_with(const struct proof *proof, enum stage_status status);
const struct stage *proof_failed_stage(const struct proof *proof);
const char *stage_status_name(enum stage_status status);

#endif
