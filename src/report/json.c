#include "report/json.h"

#include "base/text.h"
#include "remedy/script.h"
#include "report/redact.h"

json_t *json_text(const char *text)
{
	return text ? json_string_nocheck(text_valid(redacted(text))) : json_null();
}

json_t *json_texts(struct strlist texts)
{
	json_t *array = json_array();

	for_each (const char, text, texts)
		json_array_append_new(array, json_text(text));
	return array;
}

static json_t *json_step(const struct step *step)
{
	json_t *object = json_pack("{ss so}", "kind", step_kind_name(step->kind), "remark",
	                           json_text(step->remark));
	json_t *members;

	if (step_changes_packages(step))
		members = json_pack("{ss so so so so}", "installer", step->installer->name, "index",
		                    json_text(step->index), "project",
		                    json_text(step->installer->project
		                                      ? step->installer->project->manifest
		                                      : NULL),
		                    "environment", json_text(step->installer->environment),
		                    "packages", json_texts(step->packages));
	else if (step_changes_path(step))
		members = json_pack("{ss so}", "variable", step->variable, "entries",
		                    json_texts(step->entries));
	else if (step->kind == STEP_SET_VARIABLE)
		members = json_pack("{ss so}", "variable", step->variable, "value",
		                    json_text(step->value));
	else
		members = json_pack("{so so}", "path", json_text(step->path), "command",
		                    json_text(shell_printable(step->command)));
	json_object_update(object, members);
	json_decref(members);
	return object;
}

json_t *json_steps(struct step_list steps)
{
	json_t *array = json_array();

	for_each (struct step, step, steps_merge(steps))
		json_array_append_new(array, json_step(step));
	return array;
}

json_t *json_findings(struct finding_list findings)
{
	struct step_list whole = findings_variable_steps(findings);
	json_t *array = json_array();

	for_each (struct finding, finding, findings)
		json_array_append_new(
			array,
			json_pack("{ss ss so so so so so}", "id", finding->id, "severity",
		                  severity_name(finding->severity), "subject",
		                  json_text(finding->subject ? finding->subject->label : NULL),
		                  "message", json_text(finding->message), "evidence",
		                  json_texts(finding->evidence), "fix",
		                  json_text(script_line(finding->steps, whole)), "steps",
		                  json_steps(finding->steps)));
	return array;
}
