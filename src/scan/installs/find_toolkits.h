/* Identifying the toolkits at a root: one for each cudart there, and one for an nvcc with none. */
#ifndef CUDACFG_FIND_TOOLKITS_H
#define CUDACFG_FIND_TOOLKITS_H

#include "scan/installs/scan.h"

/* Add the installs at a root to the inventory, and to `found`. */
void toolkits_identify(struct scan *scan, struct placement placement, struct install_list *found);

#endif
