/* Taking user and host names out of a report. */
#ifndef CUDACFG_REDACT_H
#define CUDACFG_REDACT_H

#include "scan/inventory.h"

/* Turns redaction on, for the names of this host and user. Call it before anything is printed. */
void redact_begin(void);
/* Adds the names that a scan has found: those of an image, a target and the GPUs. */
void redact_inventory(const struct inventory *inventory);

/* The text without those names; as it is before redact_begin(). */
const char *redacted(const char *text);

#endif
