/* Merges a stack's variables with the user's own, for `run`. */
#ifndef CUDACFG_RUN_ENVIRONMENT_H
#define CUDACFG_RUN_ENVIRONMENT_H

#include "emit/view.h"

/*
 * The whole environment for a command, with entries that lead to other installs taken out.
 * `python_dir` goes first on PATH; it may be NULL.
 */
struct strlist view_environment(const struct view *view, const char *python_dir);

#endif
