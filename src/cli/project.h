/* What `write` and `run` share when they set another project up: its prefix, and what it lacks. */
#ifndef CUDACFG_CLI_PROJECT_H
#define CUDACFG_CLI_PROJECT_H

#include "cli/cli.h"
#include "emit/prefix.h"
#include "emit/view.h"

/*
 * The prefix at that path, or else with the user's data; the path may be NULL. It is NULL if the
 * stack needs none, or if there is no place for one, which `notes` then says.
 */
struct folder *project_prefix(const struct stack *stack, const char *own_path,
                              struct strlist *notes);

/* Sentences on where the nvcc is from if it is borrowed, or on how to get one if there is none. */
struct strlist project_nvcc_notes(const struct stack *stack);

/* The options by which the cudacfg in a fix selects the same stack. */
struct strlist project_options(const struct context *context, const struct stack *stack);

#endif
