/* The planner's products from conda-forge, whose solver picks the releases within CUDA's limits. */
#ifndef CUDACFG_CONDA_STEPS_H
#define CUDACFG_CONDA_STEPS_H

#include "plan/plan.h"
#include "remedy/step.h"

/* conda-forge has no frameworks for older ones. */
#define CONDA_CUDAS ">=11.2"

/* The packages for the wishes, with the pins that the target needs; NULL if no CUDA runs there. */
struct step *conda_plan_step(const struct inventory *inventory, const struct installer *installer,
                             const struct problem *problem);

/* What such a step rests on, in sentences. */
struct strlist conda_plan_reasons(const struct problem *problem);

/* Pins the present CUDA, unless a step chooses one. The solver would take the newest. */
void steps_hold_conda_cuda(struct machine *machine, struct step_list steps);

#endif
