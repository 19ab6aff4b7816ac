/*
 * Why nothing fits. Each demand of the problem is dropped in turn, and stays dropped if there is
 * still no solution. The demands that remain are those that collide.
 */
#ifndef CUDACFG_COLLISION_H
#define CUDACFG_COLLISION_H

#include "plan/plan.h"

/* For a problem without a solution, which needs collide, and each way out. */
struct strlist plan_collision(const struct problem *problem);

#endif
