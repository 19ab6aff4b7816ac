#include "remedy/finding.h"

#include "base/pool.h"

struct finding *finding_add(struct finding_list *findings, const char *id, enum severity severity,
                            const char *format, ...)
{
	struct finding *finding = NEW(struct finding);
	va_list arguments;

	va_start(arguments, format);
	*finding = (struct finding){ .id = id,
		                     .severity = severity,
		                     .message = str_vfmt(format, arguments) };
	va_end(arguments);
	list_add(findings, finding);
	return finding;
}

void finding_show(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	list_add(&finding->evidence, str_vfmt(format, arguments));
	va_end(arguments);
}

struct finding *finding_with_id(struct finding_list findings, const char *id)
{
	for_each (struct finding, finding, findings)
		if (str_eq(finding->id, id))
			return finding;
	return NULL;
}

struct finding *finding_with_cause(struct finding_list findings, const char *cause)
{
	for_each (struct finding, finding, findings)
		if (str_eq(finding->cause, cause))
			return finding;
	return NULL;
}

struct finding_list findings_for_display(struct finding_list findings, struct strlist silenced)
{
	struct finding_list shown = { 0 };

	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
		for_each (struct finding, finding, findings)
			if ((int)finding->severity == severity &&
			    !strlist_has(silenced, finding->id))
				list_add(&shown, finding);
	return shown;
}

bool findings_reach(struct finding_list findings, enum severity severity)
{
	for_each (struct finding, finding, findings)
		if (finding->severity >= severity)
			return true;
	return false;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "note", "warning", "error" };

	return names[severity];
}
