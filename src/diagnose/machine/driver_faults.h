/* Rules about the driver. No driver and no GPU is a healthy build host. */
#ifndef CUDACFG_DRIVER_FAULTS_H
#define CUDACFG_DRIVER_FAULTS_H

#include "diagnose/diagnose.h"

void rule_driver(struct diagnosis *diagnosis);

/*
 * What a libcuda other than the kernel's own is, in words that say why it is certain to fail on
 * those GPUs; or NULL.
 */
const char *driver_library_fault(const struct driver *driver, struct gpu_list gpus);

#endif
