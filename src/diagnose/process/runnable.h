/* Whether the target can run a process: its driver, its processor and its glibc. */
#ifndef CUDACFG_RUNNABLE_H
#define CUDACFG_RUNNABLE_H

#include "diagnose/process/examination.h"

/* Another build of the consumer. `need` is what it must be, as "for CUDA 12". */
struct step_list exam_steps_to_replace(const struct examination *exam, const char *need);
struct step_list exam_steps_for_gpus(const struct examination *exam);

/* Whether a file is of this machine's system, and whether the target has another system. */
bool comes_from_system(const struct lookup *lookup);
bool has_other_system(const struct inventory *inventory);

/* Whether the consumer brings that file to the target, which has its own system. */
bool travels_to_target(const struct load *load);
/* Why the target's glibc cannot load the file, or NULL. */
const struct mismatch *glibc_mismatch(const struct target *target, struct elf_file *file);

void check_driver_library(struct examination *exam);
void check_driver_version(struct examination *exam);
void check_processor(struct examination *exam);
void check_glibc(struct examination *exam);
void check_borrowed_libraries(struct examination *exam);

#endif
