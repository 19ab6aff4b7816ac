/* Copying, comparing and removing files and folders of the host. No link at a path's end is
 * followed. */
#ifndef CUDACFG_COPY_H
#define CUDACFG_COPY_H

#include "base/error.h"

/*
 * Makes the new file `to`, with the time and permissions of `from`. The two share their blocks
 * where the file system can do that. Otherwise this fails rather than fill the disk.
 */
bool copy_file(const char *from, const char *to, struct error *error);

/* Whether two paths are one file, or files with the same bytes and the same time. */
bool files_are_alike(const char *one, const char *other);

/* Makes the folder and its missing parents with mode 0700, for the owner of the folder above. */
bool make_private_folders(const char *dir, struct error *error);

/* Removes as much as it can. */
void remove_tree(const char *dir);

#endif
