/* From a GPU's name to its compute capability, by data/gpus.cfg. */
#ifndef CUDACFG_CATALOG_GPUS_H
#define CUDACFG_CATALOG_GPUS_H

#include "catalog/table.h"

extern struct data_file gpus_file;

/* 86 for "GeForce RTX 3090". 0 for an unknown name, or an ambiguous one with its choices. */
int gpu_name_to_sm(const char *name, struct error *error);

#endif
