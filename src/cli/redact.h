/* Taking user and host names out of a report. */
#ifndef CUDACFG_CLI_REDACT_H
#define CUDACFG_CLI_REDACT_H

#include "scan/inventory.h"

/* Makes all further output pass through the redaction. */
void redact_output(const struct inventory *inventory);

#endif
