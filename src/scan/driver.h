/* The driver and the GPUs. */
#ifndef CUDACFG_SCAN_DRIVER_H
#define CUDACFG_SCAN_DRIVER_H

#include "scan/inventory.h"

/*
 * Fills the inventory's driver, GPUs and target from /proc, /sys and the loader's search. What
 * those do not tell is asked of the system's own libcuda, in a child with a time limit.
 */
void driver_scan(struct inventory *inventory);

enum driver_kind driver_library_kind(const struct inventory *inventory, const char *path);
const char *driver_kind_name(enum driver_kind kind);

/* A real libcuda.so.1 in one of the places where drivers are put, or NULL. */
const char *driver_installed_library(const struct inventory *inventory);

/* query.c: asks libcuda, and adds what it says to the driver and the GPUs. */
void driver_ask(const char *library, struct driver *driver, struct gpu_list *gpus);

#endif
