/*
 * The commands of a Ninja file. `ninja -t commands` would do, but the ninja that a wheel's build
 * used is gone afterwards, and an image has none that can be run.
 */
#ifndef CUDACFG_NINJA_H
#define CUDACFG_NINJA_H

#include "scan/build/build_folder.h"

/* Adds the command of every edge. */
void build_read_ninja(struct build_folder *build, const char *path);

#endif
