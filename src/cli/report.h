/* The two views of a diagnosis, which `detect` and `check` share. */
#ifndef CUDACFG_CLI_REPORT_H
#define CUDACFG_CLI_REPORT_H

#include "cli/cli.h"
#include "report/document.h"

void report_installs(FILE *stream, const struct diagnosis *diagnosis, bool verbose);
void report_text(FILE *stream, const struct diagnosis *diagnosis, bool verbose);

#endif
