/* The settings that lead a build to another install, and the commands that change them. */
#ifndef CUDACFG_RECONFIGURE_H
#define CUDACFG_RECONFIGURE_H

#include "diagnose/build/build_review.h"

/* The settings that lead to the file, or else those that would steer it. */
struct strlist settings_behind(const struct build_review *review, const struct build_use *use);

/* The place below a prefix that stands for a path of another install; NULL for any other value. */
const char *place_in_prefix(const struct build_review *review, const char *value);

/* Configures the folder again for the stack, and keeps the user's other settings. */
struct step_list steps_to_reconfigure(const struct build_review *review);

#endif
