/* The spelling of steps for an image, which is mended by lines at the end of its Dockerfile. */
#ifndef CUDACFG_DOCKERFILE_H
#define CUDACFG_DOCKERFILE_H

#include "remedy/step.h"

/* A run has one subject. From this call on, script.h spells every step for that image. */
void dockerfile_begin(struct machine *machine, const char *user);
bool dockerfile_is_begun(void);

/* The line for a shell command of that step. */
const char *dockerfile_run(const struct step *step, const char *command);

/* A Dockerfile cannot unset a variable, so NULL makes it empty. */
const char *dockerfile_env(const char *variable, const char *value);

/* With the lines that let root run the commands, and give the image its user back. */
struct strlist dockerfile_as_root(struct strlist lines);

#endif
