/* One thing that is wrong with a machine, or worth knowing. data/findings.cfg lists the ids. */
#ifndef CUDACFG_FINDING_H
#define CUDACFG_FINDING_H

#include "remedy/step.h"

/* A warning or an error needs a victim: some tool or program that would get the wrong file. */
enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

struct finding {
	const char *id;
	enum severity severity;
	const char
		*subject; /* the label of the consumer that it concerns; NULL if it concerns all */
	const char *leader; /* the label of the framework that its subject extends, or NULL */
	const char *message;
	struct strlist evidence;
	struct step_list steps;
	int below_sm;         /* if it concerns only the GPUs before this architecture; or 0 */
	struct gpu_list gpus; /* if it concerns only these of the target's */
	bool adds_evidence;   /* to an earlier finding of the same cause, however grave */
	bool leaves_doubt;    /* it is no error, but its subject cannot be said to work */
	const char
		*cause; /* the folder or variable at fault, by which repeats are known; or NULL */
};

LIST_OF(finding_list, struct finding);

struct finding *finding_add(struct finding_list *findings, const char *id, enum severity severity,
                            const char *format, ...) PRINTF_LIKE(4, 5);
void finding_show(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

void findings_add_all(struct finding_list *findings, struct finding_list more);

/* Whether it is about the subject of that label, which may be NULL. */
bool finding_is_about(const struct finding *finding, const char *subject);

/* The steps of every warning and error, which together are the fix for a run. */
struct step_list findings_steps(struct finding_list findings);

/* A finding's fix as one line for a shell, in agreement with the other findings of its run. */
const char *finding_fix(const struct finding *finding, struct finding_list run);

bool findings_reach(struct finding_list findings, enum severity severity);
const char *severity_name(enum severity severity);

#endif
