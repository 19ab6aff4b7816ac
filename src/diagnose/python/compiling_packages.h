/* The packages other than frameworks that compile GPU code while they run, as consumers. */
#ifndef CUDACFG_COMPILING_PACKAGES_H
#define CUDACFG_COMPILING_PACKAGES_H

#include "diagnose/diagnose.h"

/* Call it once the other consumers are known. One that has no compiled files becomes one here. */
void check_compiling_packages(struct diagnosis *diagnosis);

#endif
