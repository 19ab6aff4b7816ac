/* What a scan needs of a library, read once for all of its hard links. */
#ifndef CUDACFG_LIBRARY_FACTS_H
#define CUDACFG_LIBRARY_FACTS_H

#include "scan/installs/scan.h"

/* Reads a hard-linked file once in a scan. A `stem` of "" asks for no versions. */
const struct library_facts *scan_library_facts(struct scan *scan, const char *path,
                                               const char *stem);

#endif
