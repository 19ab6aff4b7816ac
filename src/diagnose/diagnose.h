/* From an inventory and its replayed searches to findings, and a verdict on each consumer. */
#ifndef CUDACFG_DIAGNOSE_H
#define CUDACFG_DIAGNOSE_H

#include "diagnose/consumer.h"
#include "host/toolchain.h"
#include "replay/import.h"
#include "replay/running.h"
#include "scan/installs/picks.h"
#include "select/select.h"

/* What a build with no flags of its own gets in the present environment. */
struct searches {
	const struct lookup *cudnn_header;
	const struct lookup *cuda_header;
	const struct lookup *cudnn_link;
	const struct lookup *nvcc_header; /* these two through the nvcc on PATH, or NULL */
	const struct lookup *nvcc_link;
	const struct lookup *cudnn_load; /* of the linked or else selected SONAME, or NULL */
	struct pick_list picks;
};

struct diagnosis;

/*
 * A rule reads the diagnosis and adds findings. None sees what another has found, so none can hide
 * another's error; remedy/fold.h folds the repeats afterwards.
 *
 * This is the rule for a consumer from outside diagnose/. It sets its findings' subjects itself.
 */
struct outside_rule {
	void (*judge)(struct diagnosis *diagnosis, const void *context);
	const void *context;
};

struct diagnosis {
	/* The caller sets these. */
	const struct inventory *inventory;
	const struct request *request;
	struct strlist silenced;
	struct strlist excused; /* in a list, the labels of consumers whose faults do not count */
	struct strlist gpu_packages; /* in a list, further names whose files are to be read */
	struct outside_rule outside;
	bool python_is_named;
	bool python_is_subject; /* so that the machine's stack cannot answer in its place */
	bool pypi_only;         /* fixes use no other index */
	struct strlist imports; /* the modules to judge in one process; none for each on its own */
	/* The same machine with a Python that the user has not chosen, and that selects nothing. */
	const struct inventory *inferred;
	bool inferred_is_aside; /* its findings are notes */

	struct selection selection;
	struct searches searches;
	/* The caller may set this too. */
	bool judges_build; /* otherwise what is wrong with builds has no victim, and is a note */
	struct consumer_list consumers;
	struct finding_list findings; /* while a rule runs, only its own */
};

/* Selects a stack, runs every rule, and judges every consumer. */
void diagnose_machine(struct diagnosis *diagnosis);

/*
 * After the verdicts: adds that note if no consumer was found to work or to be at fault, and
 * nothing else says why. Returns the note, or NULL.
 */
struct finding *diagnose_require_verdict(struct diagnosis *diagnosis, const char *message,
                                         const char *help);

/* The findings of a finished diagnosis of a machine or a program, had it been for that target. */
struct finding_list diagnose_again(const struct diagnosis *diagnosis, const struct target *target);

/* The Python that it judges, or NULL. */
const struct python *diagnosis_python(const struct diagnosis *diagnosis);
/* The inventory whose `python` that is. */
const struct inventory *diagnosis_python_inventory(const struct diagnosis *diagnosis);
/* Whether some consumer runs in that Python. */
bool diagnosis_has_python_verdict(const struct diagnosis *diagnosis);

/* Whether it has GPU code, or its `process` loads some, or a library of CUDA. */
bool program_uses_cuda(const struct inventory *inventory, const struct consumer *program);

/* Judges one file, with its `process` if that has been replayed. */
struct finding_list diagnose_program(const struct inventory *inventory, struct consumer *program,
                                     struct strlist silenced);

/* Only why there is no stack. */
struct finding_list diagnose_selection(const struct inventory *inventory,
                                       const struct request *request, struct selection selection);

/* Only which GPUs the stack leaves out. */
struct finding_list diagnose_left_out(const struct inventory *inventory, const struct stack *stack);

/* Only the scanned machine's own driver and GPUs, whatever the target. */
struct finding_list diagnose_driver(const struct inventory *inventory);

#endif
