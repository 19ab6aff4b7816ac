/* The findings about a build that was watched. */
#ifndef CUDACFG_OBSERVED_FAULTS_H
#define CUDACFG_OBSERVED_FAULTS_H

#include "diagnose/build/observed.h"

/* Call it once the command has ended. Each finding has its fix. */
struct finding_list diagnose_watched_build(struct observed *observed);

/* Those of them that concern the architectures, which the first calls of nvcc show. */
struct finding_list diagnose_watched_arches(const struct observed *observed);

/* What to call a file that the stack lacks: "cuRAND", or else its own name. */
const char *name_of_lack(const struct build_use *use);

#endif
