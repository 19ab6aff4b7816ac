/* Proving an rc file. */
#ifndef CUDACFG_RC_PLAN_H
#define CUDACFG_RC_PLAN_H

#include "prove/proof_plan.h"
#include "theano/release.h"

/* With the flags that Theano would derive from an rc file. */
struct plan *plan_for_theanorc(const struct inventory *inventory, const struct theano *theano,
                               const char *path, struct error *error);

#endif
