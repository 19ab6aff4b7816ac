/* The rules about one replayed process: a program under `why`, or an import in Python. */
#ifndef CUDACFG_DIAGNOSE_PROCESS_H
#define CUDACFG_DIAGNOSE_PROCESS_H

#include "diagnose/consumer.h"
#include "remedy/libraries.h"
#include "scan/gpucode.h"

struct examination {
	const struct inventory *inventory;
	struct consumer *consumer;
	const struct process *process; /* NULL for a file on its own */
	bool is_running;               /* the process is no prediction */
	struct version cuda;           /* that the process is built for, if known */
	const char *cuda_cause; /* the folder that a variable put in the way, if that decided it */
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

/* Blames the search if a variable won it and there is another copy; otherwise `steps` are the fix.
 */
void exam_blame(const struct examination *exam, struct finding *finding, const struct load *load,
                struct step_list steps);

/* The same, but the environment's own copy is to be replaced, whichever search led to it. */
void exam_blame_copy(const struct examination *exam, struct finding *finding,
                     const struct load *load, struct step_list steps);

/* absences.c */
void check_absences(struct examination *exam);

/* loaded.c */
void check_cudnn_parts(struct examination *exam);
void check_shadowing(struct examination *exam);
void check_cudnn_build(struct examination *exam);
void check_cudnn_minor(struct examination *exam);
void check_two_majors(struct examination *exam);

/* symbols.c */
void check_framework_fit(struct examination *exam);
void check_versions(struct examination *exam);
void check_symbols(struct examination *exam);

/* packages.c */
void check_overwritten(struct examination *exam);
void check_library_pins(struct examination *exam);
void check_leftover_wheels(struct examination *exam);

/* The cause that an extension's findings share when it is made for another framework. */
#define CAUSE_OTHER_FRAMEWORK "another framework"
/* That of a framework which was built without CUDA, or has been overwritten by such a build. */
#define CAUSE_CPU_BUILD "a build for the CPU"
/* That of a framework whose own packages are missing or of different releases. */
#define CAUSE_PARTNERS "its own packages"

/* pages.c */
void check_page_size(struct examination *exam);

/* code.c */
void check_gpus(struct examination *exam);

/* compilers.c: a part of check_gpus(). */
void check_compilers(struct examination *exam);

/* runnable.c: another build of the consumer. `need` is what it must be, as "for CUDA 12". */
struct step_list exam_steps_to_replace(const struct examination *exam, const char *need);
struct step_list exam_steps_for_gpus(const struct examination *exam);

/* runnable.c: whether a file is one of this machine's system, and whether the target has another.
 */
bool comes_from_system(const struct lookup *lookup);
bool has_other_system(const struct inventory *inventory);

/* runnable.c: whether the consumer brings that file to the target, which has its own system. */
bool travels_to_target(const struct load *load);

/* runnable.c */
void check_driver_library(struct examination *exam);
void check_driver_version(struct examination *exam);
void check_processor(struct examination *exam);
void check_glibc(struct examination *exam);
void check_borrowed_libraries(struct examination *exam);

#endif
