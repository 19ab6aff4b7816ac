/*
 * Looking in one place. An install is recognised by where its cudart, nvcc or libcudnn really
 * lies, so however many links lead to it, it is identified once and credited each time.
 */
#ifndef CUDACFG_LOOK_H
#define CUDACFG_LOOK_H

#include "scan/installs/scan.h"

/* Each looks in one place, and credits scan->source with what is there. */
void scan_prefix(struct scan *scan, const char *prefix);
void scan_site_packages(struct scan *scan, const char *dir);
void scan_library_dir(struct scan *scan, const char *dir);
void scan_nvcc(struct scan *scan, const char *path);

/* Takes a prefix, or a folder or file inside an install. */
void scan_anything(struct scan *scan, const char *path);
void scan_note_unusable(struct scan *scan, const char *path, enum elf_status status);
void install_begin(struct scan *scan, struct install *install, const char *kind,
                   struct placement placement);

/* layout_dirs() for a root, and for the other prefixes that it shares an install with. */
struct strlist scan_layout_dirs(struct scan *scan, struct placement placement, const char *list);

/* The usable libraries of one stem in a real folder, one for each SONAME. */
struct copy_list scan_libraries(struct scan *scan, const char *dir, const char *stem);

#endif
