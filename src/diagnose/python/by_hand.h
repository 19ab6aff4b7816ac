/* Packages that open the driver or NVIDIA's libraries by name, so that no file links them. */
#ifndef CUDACFG_BY_HAND_H
#define CUDACFG_BY_HAND_H

#include "diagnose/diagnose.h"

/* It gets the verdict of its row in data/python.cfg, or a doubt. It need not be installed. */
void judge_by_hand(struct diagnosis *diagnosis, struct consumer *consumer,
                   const struct extension_facts *facts);

/* The same for each one that is installed, after the other consumers. */
void check_loaders_by_hand(struct diagnosis *diagnosis);

#endif
