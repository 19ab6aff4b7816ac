/* Identifying the cuDNNs in a folder: one for each SONAME of libcudnn there. */
#ifndef CUDACFG_FIND_CUDNNS_H
#define CUDACFG_FIND_CUDNNS_H

#include "scan/installs/scan.h"

void cudnns_identify(struct scan *scan, struct placement placement, const char *dir,
                     struct install_list *found);

#endif
