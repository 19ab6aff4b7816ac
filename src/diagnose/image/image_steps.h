/* The rules make their steps for a live machine. This replaces those that would not mend an image.
 */
#ifndef CUDACFG_IMAGE_STEPS_H
#define CUDACFG_IMAGE_STEPS_H

#include "diagnose/diagnose.h"
#include "image/entry_point.h"

void steps_suit_image(struct diagnosis *diagnosis, const struct entry_point *entry);

struct step *step_for_launch(const struct launch_fault *fault);

#endif
