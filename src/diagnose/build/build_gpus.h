/* Whether the GPU code that a configured build will make suits the target's GPUs. */
#ifndef X
#define X

#include "remedy/finding.h"
#include "scan/build/build_folder.h"

/* A command that names no architecture is left out, since the stack's own fit covers it. */
struct finding_list review_build_gpus(const struct build_folder *build,
                                      const struct target *target);

#endif
