/* What it changes for a package if another framework is in the process first. */
#ifndef CUDACFG_IMPORT_ORDER_H
#define CUDACFG_IMPORT_ORDER_H

#include "diagnose/python/python_rule.h"

/* Examines the consumer alone, and tells what an earlier import would change. */
void check_import_order(struct diagnosis *diagnosis, struct consumer *consumer);

#endif
