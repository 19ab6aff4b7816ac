/* The rule about what was not read: dead mounts, excluded ones, and files past a limit. */
#ifndef CUDACFG_UNREAD_H
#define CUDACFG_UNREAD_H

#include "diagnose/diagnose.h"

/* It runs last, since the other rules read files too. */
void rule_unread(struct diagnosis *diagnosis);

#endif
