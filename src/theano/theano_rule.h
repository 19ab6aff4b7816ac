/* Rules about Theano: whether it can read its rc file, and which cuDNN that file gives it. */
#ifndef CUDACFG_THEANO_RULE_H
#define CUDACFG_THEANO_RULE_H

#include "diagnose/diagnose.h"
#include "theano/rc_review.h"

/* For struct outside_rule. The context is the known Theano, or NULL. */
void theano_rule(struct diagnosis *diagnosis, const void *context);

/* Lists what stops Theano in an rc file. What `write` would refuse makes editing it the fix. */
void blame_rc(struct finding *finding, const char *path, struct repair_list repairs,
              const char *refusal);

#endif
