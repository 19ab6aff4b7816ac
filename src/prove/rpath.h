/* Loading a library into a child as a program that was linked with cudacfg's flags would. */
#ifndef CUDACFG_RPATH_H
#define CUDACFG_RPATH_H

#include "base/list.h"

/*
 * Like dlopen() with RTLD_GLOBAL, except that the library inherits an RPATH with those folders.
 * That decides which files it gets when it later opens a name such as libnvrtc-builtins.so.
 * Returns the loader's complaint, or NULL.
 */
const char *load_with_rpath(const char *path, struct strlist rpath);

#endif
