/* Installed releases that another package's metadata refuses. */
#ifndef CUDACFG_PIN_FAULTS_H
#define CUDACFG_PIN_FAULTS_H

#include "diagnose/diagnose.h"
#include "diagnose/process/examination.h"

/* A warning for each broken pin on one of NVIDIA's libraries that the process loads. */
void check_library_pins(struct examination *exam);

/* After the consumers: the same for every other pin on a GPU package, and for the pins of one. */
void check_pins(struct diagnosis *diagnosis);

/* What the package asks for, and the inventory's Python lacks or has in another release. */
struct requirement_list requirements_unmet(const struct inventory *inventory,
                                           const struct package *package);

/* "asks for torch>=2.6, but 2.4.1 is installed". `installed` may be NULL. */
const char *requirement_unmet_text(const struct requirement *pin, const struct package *installed);

/* A line of evidence if the package, which may be NULL, lies outside the environment; else NULL. */
const char *package_from_outside(const struct python *python, const struct package *package);

#endif
