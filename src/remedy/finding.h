/* One thing that is wrong with a machine, or worth knowing. data/findings.cfg lists the ids. */
#ifndef CUDACFG_FINDING_H
#define CUDACFG_FINDING_H

#include "fit/mismatch.h"
#include "remedy/step.h"

/* Warn, or report an error, only if some tool or program is affected. */
enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

/* What a finding is about. Two findings have the same subject only if the pointers are equal. */
struct finding_subject {
	const char *label;             /* "PyTorch 2.4.1" */
	const struct package *package; /* if it is an installed one; or NULL */
};

/* A build against the selected stack. */
extern const struct finding_subject build_subject;

/* The fault behind a finding. Findings with the same subject and the same fault are folded. */
enum fault_kind {
	FAULT_OWN,     /* shared with no other finding */
	FAULT_OF_ID,   /* shared by all that have the id `which` */
	FAULT_IN_PATH, /* the folder or file `which` */
	FAULT_IN_INSTALL,
	FAULT_IN_CODE, /* the GPU code of one of NVIDIA's libraries */
	FAULT_DRIVER,
	FAULT_OLD_GPU,
	FAULT_NEW_GPU,
	FAULT_ONLY_PTX,
	FAULT_NVRTC,
	FAULT_TOOL, /* the path of a run-time compiler, or the name of one that is missing */
	FAULT_OTHER_FRAMEWORK, /* an extension is made for another one */
	FAULT_CPU_BUILD,
	FAULT_PARTNERS, /* a framework's own packages are missing, or of different releases */
	FAULT_FRAMEWORKS_NVCC, /* a framework refuses the nvcc of release `which` */
	FAULT_OTHER_STACK,
	FAULT_DEFAULT_SEARCHES,
	FAULT_OPENED_BY_NAME, /* the libraries that a consumer opens by their bare names */
};

struct fault {
	enum fault_kind kind;
	const char *which; /* tells faults of one kind apart; may be NULL */
};

struct finding {
	const char *id;
	enum severity severity;
	const struct finding_subject *subject; /* NULL if it concerns every consumer */
	const struct finding_subject *leader;  /* the framework that its subject extends, or NULL */
	struct fault fault;

	/* These are for people. No rule reads them. */
	const char *message;
	const char *predicate; /* the message without the subject's label, if it starts with that */
	struct strlist evidence;

	struct strlist
		names; /* the files, symbols, records and versions at fault, for rules to match */
	struct step_list steps;
	struct step_list own_steps; /* those of its rule, before a plan has replaced any */
	int below_sm;         /* if it concerns only the GPUs before this architecture; or 0 */
	struct gpu_list gpus; /* if it concerns only these of the target's */
	enum lean lean;       /* if another release of its subject may cure it */
	bool adds_evidence;   /* to an earlier finding of the same fault, however grave */
	bool leaves_doubt;    /* it is no error, but its subject cannot be said to work */
	bool is_unexamined;   /* nor was it examined in full, so that a check cannot pass */
};

LIST_OF(finding_list, struct finding);

struct finding *finding_add(struct finding_list *findings, const char *id, enum severity severity,
                            const char *format, ...) PRINTF_LIKE(4, 5);

/* Adds one whose message is the subject's label and then the predicate. */
struct finding *finding_about(struct finding_list *findings, const struct finding_subject *subject,
                              const char *id, enum severity severity, const char *predicate);
void finding_set_subject(struct finding *finding, const struct finding_subject *subject,
                         const char *predicate);

/*
 * Adds a note that something was not examined, with what would let cudacfg do so. With a subject,
 * the text is a predicate; without, it is the whole message.
 */
struct finding *finding_unexamined(struct finding_list *findings,
                                   const struct finding_subject *subject, const char *text,
                                   const char *help);

/* Takes the mismatch's GPUs and its lean. Returns the finding. */
struct finding *finding_of_mismatch(struct finding *finding, const struct mismatch *mismatch);

/* The installed package that it is about, or NULL. */
const struct package *finding_package(const struct finding *finding);

void finding_show(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

void findings_add_all(struct finding_list *findings, struct finding_list more);

/* The steps of every warning and error, which together are the fix for a run. */
struct step_list findings_steps(struct finding_list findings);

/* Those of them that change a variable, merged. script_line() needs no others of a whole run. */
struct step_list findings_variable_steps(struct finding_list findings);

bool findings_reach(struct finding_list findings, enum severity severity);

/* The first error, and the first that has `is_unexamined`; or NULL. */
const struct finding *findings_first_error(struct finding_list findings);
const struct finding *findings_unexamined(struct finding_list findings);

const char *severity_name(enum severity severity);

#endif
