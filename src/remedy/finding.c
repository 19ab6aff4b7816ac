#include "remedy/finding.h"

#include "base/pool.h"

const struct finding_subject build_subject = { "build", NULL };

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

void finding_set_subject(struct finding *finding, const struct finding_subject *subject,
                         const char *predicate)
{
	finding->subject = subject;
	finding->predicate = predicate;
	finding->message = str_fmt("%s %s", subject->label, predicate);
}

struct finding *finding_about(struct finding_list *findings, const struct finding_subject *subject,
                              const char *id, enum severity severity, const char *predicate)
{
	struct finding *finding = finding_add(findings, id, severity, "%s", predicate);

	if (subject)
		finding_set_subject(finding, subject, predicate);
	return finding;
}

struct finding *finding_unexamined(struct finding_list *findings,
                                   const struct finding_subject *subject, const char *text,
                                   const char *help)
{
	struct finding *finding =
		finding_about(findings, subject, "not-examined", SEVERITY_NOTE, text);

	finding->leaves_doubt = finding->is_unexamined = true;
	finding->steps = STEPS(step_manual(NULL, help));
	return finding;
}

const struct finding *findings_unexamined(struct finding_list findings)
{
	for_each (struct finding, finding, findings)
		if (finding->is_unexamined)
			return finding;
	return NULL;
}

struct finding *finding_of_mismatch(struct finding *finding, const struct mismatch *mismatch)
{
	finding->gpus = mismatch->gpus;
	finding->lean = mismatch_lean(mismatch);
	return finding;
}

const struct package *finding_package(const struct finding *finding)
{
	return finding->subject ? finding->subject->package : NULL;
}

void finding_show(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	list_add(&finding->evidence, str_vfmt(format, arguments));
	va_end(arguments);
}

struct step_list findings_steps(struct finding_list findings)
{
	struct step_list steps = { 0 };

	for_each (struct finding, finding, findings)
		if (finding->severity > SEVERITY_NOTE)
			steps_add_all(&steps, finding->steps);
	return steps;
}

struct step_list findings_variable_steps(struct finding_list findings)
{
	struct step_list steps = { 0 };

	for_each (struct step, step, findings_steps(findings))
		if (step->variable)
			list_add(&steps, step);
	return steps_merge(steps);
}

bool findings_reach(struct finding_list findings, enum severity severity)
{
	for_each (struct finding, finding, findings)
		if (finding->severity >= severity)
			return true;
	return false;
}

const struct finding *findings_first_error(struct finding_list findings)
{
	for_each (struct finding, finding, findings)
		if (finding->severity == SEVERITY_ERROR)
			return finding;
	return NULL;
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
