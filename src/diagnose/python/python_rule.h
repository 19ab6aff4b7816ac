/* The rule about a Python environment: which consumers it has, and in which order they load. */
#ifndef CUDACFG_PYTHON_RULE_H
#define CUDACFG_PYTHON_RULE_H

#include "diagnose/diagnose.h"

/* Whether Python is meant to use the target's GPUs. A bare --arch is meant for builds. */
bool gpu_is_expected(const struct diagnosis *diagnosis);

/* The process in which the consumer's import starts: a new one, or that of its `before`. */
struct process *process_before(const struct inventory *inventory, const struct consumer *consumer);

/* The consumer that stands for the package, or NULL. */
struct consumer *consumer_of(const struct diagnosis *diagnosis, const struct package *package);

void rule_python(struct diagnosis *diagnosis);

/* Whether another package requires this one, and the user has not named it. */
bool is_only_brought(const struct diagnosis *diagnosis, const struct package *package);

#endif
