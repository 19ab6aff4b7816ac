/* Running a build under the tracer, and telling the user what it took from outside the stack. */
#ifndef CUDACFG_CLI_RUN_WATCH_H
#define CUDACFG_CLI_RUN_WATCH_H

#include "cli/cli.h"
#include "emit/view.h"

/* The command gets our environment. Returns the status for cudacfg to exit with. */
int run_watched(const struct context *context, const struct view *view);

#endif
