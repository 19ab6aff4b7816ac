#include "report/json.h"

#include "base/text.h"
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

json_t *json_findings(struct finding_list findings)
{
	json_t *array = json_array();

	for_each (struct finding, finding, findings)
		json_array_append_new(array, json_pack("{ss ss so so so}", "id", finding->id,
		                                       "severity", severity_name(finding->severity),
		                                       "message", json_text(finding->message),
		                                       "evidence", json_texts(finding->evidence),
		                                       "fix", json_text(finding->fix)));
	return array;
}
