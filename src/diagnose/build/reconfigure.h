/* The settings that lead a build to another install, and the commands that change them. */
#ifndef CUDACFG_RECONFIGURE_H
#define CUDACFG_RECONFIGURE_H

#include "diagnose/build/build_review.h"

/* The settings that lead to the file, or else those that would steer it. */
struct strlist settings_behind(const struct build_review *review, const struct build_use *use);

/* The place below a prefix that stands for a path of another install; NULL for any other value. */
const char *place_in_prefix(const struct build_review *review, const char *value);

/*
 * Configures the folder again for the stack, and keeps the user's other settings. Where that would
 * change nothing, they say what else to change; there are none if a package is all that is missing.
 */
struct step_list steps_to_reconfigure(const struct build_review *review);

/* A setting's value as -D takes it, and the step that sets each NAME=value in CMake or Meson. */
const char *setting_text(const struct build_folder *build, const struct build_setting *setting);
struct step *step_to_define(const struct build_folder *build, struct strlist definitions,
                            const char *remark);

/* FILE:LINE of a line that matches, in the build files beside and above the sources; or NULL. */
const char *place_in_project(const struct build_folder *build, const char *pattern);
/* Whether such a line overwrites that entry of CMake's cache, so that -D has no effect. */
bool setting_is_forced(const struct build_folder *build, const char *name);

#endif
