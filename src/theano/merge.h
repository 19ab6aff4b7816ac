/* Putting a stack into a user's .theanorc. */
#ifndef CUDACFG_MERGE_H
#define CUDACFG_MERGE_H

#include "emit/format.h"
#include "theano/release.h"

extern const struct format theanorc_format, aesararc_format;

/* Whether Theano can compile its convolutions against the stack, which may be NULL. */
bool stack_serves_theano(const struct stack *stack, const struct theano *theano);

/*
 * The new text of the file whose bytes are `old`. Without a cuDNN in the stack, cuDNN is turned
 * off. `notes` gets what the user should know. Merging the result again changes nothing.
 */
const char *theano_merge(const struct strbuf *old, const char *path, const struct theano *theano,
                         const struct stack *stack, struct strlist *notes, struct error *error);

/* A sentence on compiled modules that would bring back a different cuDNN; or NULL. */
const char *theano_stale_cache(const struct inventory *inventory, const struct theano *theano,
                               const char *compile_dir, const struct cudnn *cudnn);

/* The step that sets such a cache aside, so that Theano compiles its modules again. */
struct step *theano_cache_step(struct machine *machine, const struct theano *theano,
                               const char *compile_dir);

#endif
