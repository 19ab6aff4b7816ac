/* The two views of a diagnosis, which `detect` and `check` share. */
#ifndef CUDACFG_CLI_REPORT_H
#define CUDACFG_CLI_REPORT_H

#include "cli/cli.h"

void report_installs(FILE *stream, const struct diagnosis *diagnosis, bool verbose);
void report_text(FILE *stream, const struct diagnosis *diagnosis, bool verbose);

json_t *report_json(const struct diagnosis *diagnosis);
json_t *json_selected(const struct stack *stack);

#endif
