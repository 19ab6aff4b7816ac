/* The rule about what was not read: dead mounts, excluded ones, and files past a limit. */
#ifndef CUDACFG_UNREAD_H
#define CUDACFG_UNREAD_H

#include "diagnose/diagnose.h"

/* It runs last, since the other rules read files too. */
void rule_unread(struct diagnosis *diagnosis);

/* The GPUs that cudacfg cannot identify. */
void rule_unknown_gpus(struct diagnosis *diagnosis);

/* The part of rule_unread() that is about limits. */
void report_past_limits(const struct machine *machine, struct finding_list *findings);

#endif
