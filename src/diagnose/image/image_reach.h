/* The GPUs and drivers on which an image works; see reach.h. */
#ifndef CUDACFG_IMAGE_REACH_H
#define CUDACFG_IMAGE_REACH_H

#include "diagnose/diagnose.h"
#include "image/image.h"

struct strlist image_reach(const struct image *image, const struct diagnosis *diagnosis);

#endif
