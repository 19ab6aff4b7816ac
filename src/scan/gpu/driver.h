/* The driver and the GPUs. */
#ifndef CUDACFG_DRIVER_H
#define CUDACFG_DRIVER_H

#include "scan/inventory.h"

/*
 * Fills the inventory's driver, GPUs and target from /proc, /sys, /dev and the loader's search.
 * What those do not tell is asked of the libcuda that the loader would take, in a child with a time
 * limit, if only root can have put it there.
 */
void driver_scan(struct inventory *inventory);

/* Sets what that libcuda tells of itself. Set `kernel_version` first. The path may be NULL. */
void driver_read_library(const struct inventory *inventory, struct driver *driver,
                         const char *path);

enum driver_kind driver_library_kind(const struct inventory *inventory, const char *path);
const char *driver_kind_name(enum driver_kind kind);

/* A real libcuda.so.1 in one of the places where drivers are put, or NULL. */
const char *driver_installed_library(const struct inventory *inventory);

/* Whether the library on disk and the loaded module differ because the driver was upgraded. */
bool driver_awaits_restart(const struct inventory *inventory, const struct driver *driver);

/* Whether the library's note leaves the kernel's branch out. False for a library without one. */
bool driver_refuses_kernel(const struct driver *driver);

#endif
