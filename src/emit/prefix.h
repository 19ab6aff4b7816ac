/*
 * A stack as one folder in NVIDIA's own layout, which is what other people's projects look for.
 *
 * The folder holds links to the stack's files and nothing of any other install. Its entries are
 * therefore also the definition of which files are the stack's.
 */
#ifndef CUDACFG_PREFIX_H
#define CUDACFG_PREFIX_H

#include "base/folder.h"
#include "select/stack.h"

/* Whether the toolkit's own root already is such a folder. */
bool stack_is_one_prefix(const struct stack *stack);

/* What the folder at `path` should hold. */
struct folder *prefix_of(const struct stack *stack, const char *path);

/*
 * A folder in the prefix to search after its own, through which a package that is installed into
 * the toolkit later is found at once. NULL if there is none.
 */
const char *prefix_live_dir(const struct stack *stack, const char *prefix, enum file_kind kind);

/*
 * The folders for LD_LIBRARY_PATH; `prefix` may be NULL. They are the real ones, except that the
 * prefix stands in for conda's lib, whose OpenSSL and so on would break the system's programs.
 * If the stack lacks a name such as libnvrtc.so, a folder of the prefix with that name comes last.
 */
struct strlist prefix_loader_dirs(const struct stack *stack, const char *prefix);

/* Fails with the reason if nvcc, or a search path, could not name a folder at that path. */
bool prefix_check_path(const char *path, struct error *error);

/* A word that changes with the places and the releases of the stack's parts. */
const char *stack_id(const struct stack *stack);

/* Whether the folder that is there now stands for another stack. */
bool prefix_changes_stack(const struct folder *prefix);

/* Where the user's own prefix for that stack is kept, or NULL without a home folder. */
const char *prefix_usual_path(const struct stack *stack);

/* Where the prefix that belongs to a written file is kept. */
const char *prefix_beside(const char *file);

#endif
