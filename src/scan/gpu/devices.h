/* Which GPUs this process can use: read from files, or else asked of the driver. */
#ifndef CUDACFG_DEVICES_H
#define CUDACFG_DEVICES_H

#include "scan/inventory.h"

#define GPU_MASK "CUDA_VISIBLE_DEVICES"
#define GPU_ORDER "CUDA_DEVICE_ORDER"

/*
 * Whether /dev has any node through which CUDA reaches a GPU. /dev/nvidiactl alone is none: libcuda
 * makes it whenever root calls cuInit, even without a kernel module.
 */
bool has_gpu_devices(const struct inventory *inventory);

/*
 * Fills the inventory's GPUs from /proc, /sys and /dev, and applies the mask as CUDA would. Returns
 * whether the files leave no doubt about which GPUs are visible and what they are.
 */
bool gpus_read(struct inventory *inventory, const struct driver *driver);

/* The PCI address of a GPU of NVIDIA's that is not set aside for a virtual machine, or NULL. */
const char *gpu_on_bus(struct machine *machine);

/* Those with that access; visible ones come in CUDA's order. */
struct gpu_list gpus_with(struct gpu_list gpus, enum gpu_access access);

/* "masked" and the like, for reports. */
const char *gpu_access_name(enum gpu_access access);

/* The assignments, each NAME=value, that leave only the `kept` ones of `all` visible. */
struct strlist gpus_mask_for(struct gpu_list all, struct gpu_list kept);

/* Asks the driver's library, and corrects the driver and the inventory's GPUs by its answer. */
void driver_ask(struct inventory *inventory, struct driver *driver);

#endif
