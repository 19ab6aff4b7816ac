/* pkg-config's package cudnn-env, for the commands that offer it besides `write`. */
#ifndef CUDACFG_CLI_CUDNN_ENV_H
#define CUDACFG_CLI_CUDNN_ENV_H

#include "cli/cli.h"

/*
 * A folder for PKG_CONFIG_PATH that holds the stack's file and never changes, or NULL. It is made
 * in the user's data folder, or among the temporary files if that cannot be written.
 */
const char *cudnn_env_folder(const struct stack *stack, struct error *error);

struct cudnn_env_advice {
	const char *text;    /* NULL if there is nothing to say */
	const char *command; /* NULL if there is nothing to do */
};

/* Whether `pkg-config cudnn-env` gives the stack now, and if not, what makes it do so. */
struct cudnn_env_advice cudnn_env_advise(const struct context *context, const struct stack *stack);

#endif
