/* Which Theano to write an rc file for, and with which stack. */
#ifndef CUDACFG_CHOICE_H
#define CUDACFG_CHOICE_H

#include "select/select.h"
#include "theano/release.h"

struct theano_choice {
	const struct theano *theano;
	const struct stack *stack; /* without a cuDNN if none fits; NULL if no toolkit does */
	struct strlist notes;      /* what was assumed, what is off, and how to turn it on */
};

/* The `known` Theano, which may be NULL; or that of the python on PATH; or else 1.0, or Aesara. */
const struct theano *theano_find(const struct inventory *inventory, const struct theano *known,
                                 bool aesara);

struct theano_choice theano_choose(const struct inventory *inventory, const struct request *request,
                                   const struct theano *known, bool aesara);

#endif
