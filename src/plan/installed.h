/* What a Python environment has already, as part of a problem for the planner. */
#ifndef CUDACFG_INSTALLED_H
#define CUDACFG_INSTALLED_H

#include "plan/plan.h"

/*
 * A problem without wishes, for the target's GPUs except a spare display card. `python` may be
 * NULL.
 */
struct problem problem_for(const struct target *target, const struct python *python);

/*
 * Adds a wish to keep each product that is installed as a wheel, and the limits that the other
 * packages set on them. Builds without CUDA are left out, unless they are among `also`. Those in
 * `also` count as taking NVIDIA's libraries from wheels.
 */
void problem_add_installed(struct problem *problem, const struct inventory *inventory,
                           const struct python *python, struct product_list also);

/* Only the limits of the extensions that are compiled against a framework, and do not pin it. */
void problem_add_extensions(struct problem *problem, const struct inventory *inventory,
                            const struct python *python);

/* Its row, or else a build without GPU code that is made from its files. */
struct build *build_of_framework(const struct inventory *inventory, const struct python *python,
                                 const struct framework *framework);

/* Whether the table has that package's version. */
bool package_is_in_table(const struct package *package, const char *processor);

#endif
