/*
 * Which libcuda a container loads: its node's, or one in the image. That depends on the mode of
 * NVIDIA's container toolkit, which a target does not tell, so an image has to work in both.
 */
#ifndef CUDACFG_CONTAINER_DRIVER_H
#define CUDACFG_CONTAINER_DRIVER_H

#include "diagnose/diagnose.h"

/*
 * The target for the inventory's image on that node. It has the node's GPUs, and the image's
 * processor and glibc. Its driver is the image's cuda-compat if that works and loads in both modes.
 */
struct target *target_in_container(const struct inventory *inventory, const struct target *node);

/* Reports each libcuda of the image that stands before one that works. */
void check_container_driver(struct diagnosis *diagnosis);

/* The version of the node's kernel module, or NULL. */
const char *node_driver_version(const struct target *node);

#endif
