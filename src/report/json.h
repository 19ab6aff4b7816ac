/* The JSON values that several commands print. Every text in them is valid UTF-8, and redacted. */
#ifndef CUDACFG_JSON_H
#define CUDACFG_JSON_H

#include <jansson.h>

#include "remedy/finding.h"

/* A NULL text is null. */
json_t *json_text(const char *text);
json_t *json_texts(struct strlist texts);
json_t *json_steps(struct step_list steps);
json_t *json_findings(struct finding_list findings);

#endif
