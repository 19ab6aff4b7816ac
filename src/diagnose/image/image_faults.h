/* What keeps a container of an image from starting on the target, or from getting its GPU. */
#ifndef CUDACFG_IMAGE_FAULTS_H
#define CUDACFG_IMAGE_FAULTS_H

#include "diagnose/diagnose.h"
#include "image/entry_point.h"

/* The ids of the findings that CDI does not share with the container toolkit's legacy mode. */
#define ONLY_IN_LEGACY_MODE "image-requirement-unmet|driver-capability-missing"

/* From the config alone. After an error here, no layer is fetched from a registry. */
struct finding_list diagnose_image_config(const struct image *image, const struct target *node);

/* About what its entry point starts, once that has the diagnosis. */
struct finding_list diagnose_image_job(const struct image *image, const struct entry_point *entry,
                                       const struct diagnosis *diagnosis);

#endif
