/* Packages that open the driver or NVIDIA's libraries by name, so that no file links them. */
#ifndef CUDACFG_BY_HAND_H
#define CUDACFG_BY_HAND_H

#include "diagnose/diagnose.h"

/* After the other consumers. Each gets the verdict of its row in data/python.cfg, or a doubt. */
void check_loaders_by_hand(struct diagnosis *diagnosis);

#endif
