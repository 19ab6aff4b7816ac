/* Where to look. The table at the end lists the sources, the strongest first. */
#ifndef CUDACFG_SOURCES_H
#define CUDACFG_SOURCES_H

#include "scan/installs/scan.h"

bool scan_sources(struct scan *scan, struct error *error);

/* $HOME; in an image, every home folder. */
struct strlist home_dirs(struct machine *machine);

/* The non-empty lines of a file that people edit; none if it cannot be read. */
struct strlist user_file_lines(struct machine *machine, const char *path);

#endif
