/* A diagnosis as text: the verdicts, then the fix, then the detail. */
#ifndef CUDACFG_CLI_REPORT_H
#define CUDACFG_CLI_REPORT_H

#include "cli/cudnn_env.h"
#include "cli/layout.h"
#include "report/document.h"

/* verdict.c: one sentence for each consumer. Unless `verbose`, later paths are shortened. */
void print_verdicts(FILE *stream, const struct diagnosis *diagnosis, bool verbose);

/* verdict.c: the same sentences in one line. */
const char *verdict_line(const struct diagnosis *diagnosis);

/* verdict.c: the merged steps as commands and comments. */
void print_script(FILE *stream, size_t indent, struct step_list steps);

/* verdict.c: the one line of a check that passes. */
void print_pass(const struct diagnosis *diagnosis);

/* verdict.c: the merged steps of every warning and error, after an empty line; nothing if none. */
void print_fix(FILE *stream, struct finding_list findings);

/* verdict.c: after an empty line. A note takes one line, or `in_full` has its evidence and fix. */
void print_findings(FILE *stream, struct finding_list findings, bool in_full);

/* why_report.c: the diagnosis has one consumer, with a file. */
json_t *why_json(const struct diagnosis *diagnosis);
void why_print(const struct diagnosis *diagnosis, bool all);

/* report_text.c */
void report_installs(FILE *stream, const struct diagnosis *diagnosis, bool verbose);
void report_text(FILE *stream, const struct diagnosis *diagnosis, struct cudnn_env_advice to_build,
                 bool verbose);

#endif
