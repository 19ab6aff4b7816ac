#include "remedy/finding.h"

#include "base/pool.h"
#include "remedy/script.h"

struct finding *finding_add(struct finding_list *findings, const char *id, enum severity severity,
                            const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	struct finding *finding = MAKE(struct finding, .id = id, .severity = severity,
	                               .message = str_vfmt(format, arguments));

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

bool finding_is_about(const struct finding *finding, const char *subject)
{
	return finding->subject == subject || str_eq(finding->subject, subject);
}

struct step_list findings_steps(struct finding_list findings)
{
	struct step_list steps = { 0 };

	for_each (struct finding, finding, findings)
		if (finding->severity > SEVERITY_NOTE)
			steps_add_all(&steps, finding->steps);
	return steps;
}

const char *finding_fix(const struct finding *finding, struct finding_list run)
{
	return script_line(finding->steps, findings_steps(run));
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

void findings_add_all(struct finding_list *findings, struct finding_list more)
{
	for_each (struct finding, finding, more)
		list_add(findings, finding);
}
