/* One thing that is wrong with a machine, or worth knowing. data/findings.cfg lists the ids. */
#ifndef CUDACFG_REMEDY_FINDING_H
#define CUDACFG_REMEDY_FINDING_H

#include "base/list.h"
#include "base/str.h"

/* A warning or an error needs a victim: some tool or program that would get the wrong file. */
enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

struct finding {
	const char *id;
	enum severity severity;
	const char *message;
	struct strlist evidence;
	const char *fix;   /* one line for a shell; a remark stands behind a # */
	const char *cause; /* the folder or variable at fault, which is reported only once */
};

LIST_OF(finding_list, struct finding);

struct finding *finding_add(struct finding_list *findings, const char *id, enum severity severity,
                            const char *format, ...) PRINTF_LIKE(4, 5);
void finding_show(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

/* The first with that id or that cause, or NULL. */
struct finding *finding_with_id(struct finding_list findings, const char *id);
struct finding *finding_with_cause(struct finding_list findings, const char *cause);

/* The gravest first, without those whose ids are `silenced`. */
struct finding_list findings_for_display(struct finding_list findings, struct strlist silenced);
bool findings_reach(struct finding_list findings, enum severity severity);
const char *severity_name(enum severity severity);

#endif
