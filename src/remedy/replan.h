/*
 * From the planner to steps. A rule that finds a framework's build at fault only marks its step.
 * One plan for the whole environment then takes the place of all marked steps, so that no fix
 * undoes another.
 */
#ifndef CUDACFG_REPLAN_H
#define CUDACFG_REPLAN_H

#include "plan/plan.h"
#include "remedy/finding.h"

enum replan_cause {
	REPLAN_UNFIT, /* the package's build has to change */
	REPLAN_NEEDS, /* it needs other wheels of NVIDIA's, which may not go with the rest */
};

struct replan {
	const struct inventory *inventory;
	const struct python *python;
	const struct package *package;
	enum replan_cause cause;
	const struct requirement *pin; /* that the package has to meet from now on; or NULL */
};

/*
 * Marks the steps, if the package is a wheel of one of the planner's products. They stay as they
 * are where the planner sees nothing to change.
 */
struct step_list steps_to_replan(struct step_list steps, struct replan replan);

/* Replaces the marked steps, and the others that the plan makes wrong. */
void findings_replan(struct finding_list findings, bool pypi_only);

/*
 * What takes the environment from what it has to those builds. `python` may be NULL, and
 * then `inventory` may be too.
 */
struct step_list plan_steps(const struct inventory *inventory, const struct python *python,
                            const struct problem *problem, struct build_list builds);

/* What an installer has made of a plan. */
struct resolved_plan {
	struct requirement_list releases; /* of all packages, each with a pin */
	struct strlist words;             /* to install, so as to get those */
	struct strlist leaving;           /* the packages that others take the place of */
	struct strlist at_fault; /* the packages that it is to cure, besides those of the words */
	const char *index;       /* that some of the words need, or NULL */
};

/* As plan_steps(). Sets `wants` to what the frameworks then want of other packages. */
struct step_list resolved_steps(const struct inventory *inventory, const struct python *python,
                                const struct resolved_plan *plan, struct requirement_list *wants);

/* Puts such a plan in the place of the one from findings_replan(). */
void findings_adopt(struct finding_list findings, const struct inventory *inventory,
                    const struct python *python, const struct resolved_plan *plan);

#endif
