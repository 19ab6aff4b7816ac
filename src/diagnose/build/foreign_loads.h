/* Whether a program will load the libraries of the stack that it is meant for. */
#ifndef CUDACFG_FOREIGN_LOADS_H
#define CUDACFG_FOREIGN_LOADS_H

#include "diagnose/build/build_review.h"
#include "replay/process.h"

/* Its CUDA libraries that come from elsewhere, or that the stack has and the loader misses. */
struct load_list foreign_loads(struct build_review *review, const struct process *process);

/* The end of a sentence about the program: "loads PATH (cuDNN 9.1.0) and 2 more". */
const char *foreign_loads_text(const struct build_review *review, struct load_list loads);

/*
 * Takes a variable that leads there out of the way, and returns true; or returns false if the
 * program's own rpath is at fault.
 */
bool blame_foreign_loads(struct finding *finding, const struct build_review *review,
                         struct load_list loads);

/* Adds a warning unless the program gets the libraries of one of the stacks, of which there is one
 * at least. */
void check_loads_from(struct stack_list stacks, const struct process *process,
                      struct strlist options, struct finding_list *findings);

#endif
