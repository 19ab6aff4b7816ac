/* Taking secrets, and on request user and host names, out of all that is printed. */
#ifndef CUDACFG_REDACT_H
#define CUDACFG_REDACT_H

#include "scan/inventory.h"

/* Turns redaction on, for the names of this host and user. Call it before anything is printed. */
void redact_begin(void);
/* Adds the names that a scan has found: those of an image, a target and the GPUs. */
void redact_inventory(const struct inventory *inventory);

/* The text as it may be printed: without secrets, and after redact_begin() without those names. */
const char *redacted(const char *text);

#endif
