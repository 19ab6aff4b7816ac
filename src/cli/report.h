/* The long answers as text: that of `why`, and the survey of a machine. */
#ifndef CUDACFG_CLI_REPORT_H
#define CUDACFG_CLI_REPORT_H

#include "cli/cudnn_env.h"
#include "cli/screen.h"
#include "report/document.h"

/* why_report.c: the diagnosis has one consumer, with a file. */
json_t *why_json(const struct diagnosis *diagnosis);
void why_print(const struct diagnosis *diagnosis, bool all);

/* report_text.c */
void report_text(FILE *stream, const struct diagnosis *diagnosis, struct cudnn_env_advice to_build,
                 bool verbose);

#endif
