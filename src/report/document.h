/* A diagnosis as the JSON document that `detect` and `check` print. */
#ifndef CUDACFG_DOCUMENT_H
#define CUDACFG_DOCUMENT_H

#include "diagnose/diagnose.h"
#include "report/json.h"

json_t *report_json(const struct diagnosis *diagnosis);
json_t *json_consumers(struct consumer_list consumers);
json_t *json_target(const struct target *target);
json_t *json_selected(const struct stack *stack);

#endif
