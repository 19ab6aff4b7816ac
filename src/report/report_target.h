/* The machine of a saved `detect --json` report, as a target. */
#ifndef CUDACFG_REPORT_TARGET_H
#define CUDACFG_REPORT_TARGET_H

#include <jansson.h>

#include "scan/gpu/target.h"

/* Reads only what every release's reports have. The result does not point into the JSON. */
struct target *target_of_report(const json_t *report);

/* Which of those values has the wrong type, as after an edit by hand; or NULL. */
const char *target_type_error(const json_t *report);

#endif
