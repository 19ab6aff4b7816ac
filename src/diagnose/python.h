/* The parts of the rule about a Python environment, which python.c puts together. */
#ifndef CUDACFG_DIAGNOSE_PYTHON_H
#define CUDACFG_DIAGNOSE_PYTHON_H

#include "diagnose/rules.h"

/* Whether Python is meant to use the target's GPUs. A bare --arch is meant for builds. */
bool gpu_is_expected(const struct diagnosis *diagnosis);

/* The process in which the consumer's import starts: a new one, or that of its `before`. */
struct process *process_before(const struct inventory *inventory, const struct consumer *consumer);

/* frameworks.c, extensions.c: each judges one, and adds its consumer. `before` may be NULL. */
struct consumer *judge_framework(struct diagnosis *diagnosis, const struct framework *framework,
                                 const struct consumer *before);
/* Returns NULL for one that has nothing to do with the GPU. */
struct consumer *judge_extension(struct diagnosis *diagnosis, const struct extension *extension,
                                 const struct consumer *leader, const struct consumer *before);

/* extension_code.c */
struct finding_list extension_code_findings(const struct diagnosis *diagnosis,
                                            struct consumer *consumer);

/* order.c: examines the consumer alone, and tells what an earlier import would change. */
void check_import_order(struct diagnosis *diagnosis, struct consumer *consumer);

/* tools.c */
void check_host_tools(struct diagnosis *diagnosis);

/* packages.c: what the records show, and no consumer has met. */
void check_records(struct diagnosis *diagnosis);

#endif
