/* Paths as text. Nothing here touches the file system. */
#ifndef CUDACFG_PATH_H
#define CUDACFG_PATH_H

#include "base/list.h"

/* `name` below `dir`. An absolute name stands alone, and "." is the folder itself. */
const char *path_join(const char *dir, const char *name);
const char *path_dir(const char *path);
const char *path_name(const char *path);

/* Without repeated slashes, "." parts or a final slash. ".." stays: it may follow a link. */
const char *path_tidy(const char *path);

/* Whether the path is `dir` or lies below it. False if either is NULL. */
bool path_within(const char *path, const char *dir);

/* The part of the path below `dir`; or all of it, if it lies elsewhere. */
const char *path_from(const char *dir, const char *path);

/* Whether the path ends in "python", "python3.12" or the like. */
bool is_interpreter_name(const char *path);

/* The folder D for which the path is D/tail, or NULL. */
const char *path_without_tail(const char *path, const char *tail);

/*
 * The entries of a search path, split as the reader of that variable splits it. An empty entry,
 * which means the working folder, is kept. A NULL or empty value has no entries.
 */
struct strlist path_list_split(const char *variable, const char *value);

#endif
