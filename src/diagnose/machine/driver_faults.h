/* Rules about the driver. No driver and no GPU is a healthy build host. */
#ifndef CUDACFG_DRIVER_FAULTS_H
#define CUDACFG_DRIVER_FAULTS_H

#include "diagnose/diagnose.h"

void rule_driver(struct diagnosis *diagnosis);

#endif
