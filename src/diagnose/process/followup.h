/*
 * Changing a search path changes what every process loads: the next entry may shadow too, and a
 * folder that goes may have held something that is needed. So the processes are replayed in the
 * environment that the fix would leave, and what they lack there joins the fix.
 */
#ifndef CUDACFG_FOLLOWUP_H
#define CUDACFG_FOLLOWUP_H

#include "diagnose/diagnose.h"

/* Adds the steps that become necessary once the search paths are changed. */
void add_follow_up_steps(const struct inventory *inventory, struct consumer_list consumers,
                         struct finding_list findings);

#endif
