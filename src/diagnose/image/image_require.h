/* An image's NVIDIA_REQUIRE_* variables, as the container toolkit's legacy mode enforces them. */
#ifndef CUDACFG_IMAGE_REQUIRE_H
#define CUDACFG_IMAGE_REQUIRE_H

#include "image/image.h"
#include "remedy/finding.h"
#include "scan/gpu/target.h"

void check_requirements(const struct image *image, const struct target *node,
                        struct finding_list *findings);

#endif
