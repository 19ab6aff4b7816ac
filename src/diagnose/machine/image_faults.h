/* What keeps a container of an image from starting on the target, or from getting its GPU. */
#ifndef CUDACFG_IMAGE_FAULTS_H
#define CUDACFG_IMAGE_FAULTS_H

#include "image/entry_point.h"
#include "remedy/finding.h"
#include "scan/gpu/target.h"

/* From the config alone. After an error here, no layer is fetched from a registry. */
struct finding_list diagnose_image_config(const struct image *image, const struct target *node);

/* About what its entry point starts. */
struct finding_list diagnose_entry_point(const struct image *image,
                                         const struct entry_point *entry);

#endif
