/* The rules about one replayed process: a program under `why`, or an import in Python. */
#ifndef CUDACFG_EXAMINATION_H
#define CUDACFG_EXAMINATION_H

#include "diagnose/consumer.h"
#include "fit/fit.h"
#include "remedy/library_steps.h"

struct examination {
	const struct inventory *inventory;
	struct consumer *consumer;
	const struct process *process; /* NULL for a file on its own */
	bool is_running;               /* the process is no prediction */
	struct version cuda;           /* that the process is built for, if known */
	struct fault cuda_fault; /* the folder that a variable put in the way, if that decided it */
	struct finding_list findings;

	/* For check_gpus(). */
	struct gpu_list gpus;       /* of a known architecture, and not left out by a fix */
	struct finding *lacks_code; /* the finding that the consumer itself has none for a GPU */
};

/* Runs them all. */
struct finding_list examine_process(const struct inventory *inventory, struct consumer *consumer,
                                    const struct process *process);

/* Runs only those about symbols. */
struct finding_list examine_symbols(const struct inventory *inventory, struct consumer *consumer,
                                    const struct process *process);

/* Whether what concerns its CUDA release has been said of its leader already. */
bool exam_shares_cuda(const struct examination *exam);

/* Runs those that need nothing but the consumer's `file`. */
struct finding_list examine_file(const struct inventory *inventory, struct consumer *consumer);

/* Adds a finding whose message starts with the consumer's label. */
struct finding *exam_report(struct examination *exam, const char *id, enum severity severity,
                            const char *format, ...) PRINTF_LIKE(4, 5);

/* The consumer as the one who lacks the library that `needed_by` asks for. */
struct recipient exam_recipient(const struct examination *exam, const struct object *needed_by);

/* The cuDNN that the process gets, or NULL. `load` is set to the request that found it. */
const struct cudnn *exam_cudnn(const struct examination *exam, const struct load **load);

/* If a variable hid another copy, that is the cause. Otherwise `steps` are the fix. */
void exam_blame(const struct examination *exam, struct finding *finding, const struct load *load,
                struct step_list steps);

/* The same, but the environment's own copy is to be replaced, whichever search led to it. */
void exam_blame_copy(const struct examination *exam, struct finding *finding,
                     const struct load *load, struct step_list steps);

#endif
