/* How each installer spells CUDA's packages, and which it has. */
#ifndef CUDACFG_PACKAGE_NAMES_H
#define CUDACFG_PACKAGE_NAMES_H

#include "remedy/advice.h"

/* A spec of base/version.h as pip takes it: "9" and "9.*" are "==9.*", and "*" is "". */
const char *spec_for_pip(const char *spec);

/* A package with a spec, as conda or pip takes it. */
const char *package_with_spec(const struct installer *installer, const char *package,
                              const char *spec);

/* "torch==2.4.1": the requirement for the release that is installed. */
const char *package_pin(const struct package *package);

/* "jax" for "jax[cuda12]>=0.5". */
const char *name_in_requirement(const char *requirement);

const char *conda_cuda_pin(struct version cuda);

/* Those that give a toolkit its headers, and its nvcc if there is a package of that. */
struct strlist build_packages(const struct installer *installer, struct version cuda);

/* Whether the installer has what builds with that CUDA need. */
bool offers_to_build(const struct installer *installer, struct version cuda, bool needs_nvcc);

/* Where packages must not simply be installed, what to say instead; otherwise NULL. */
struct step *step_in_place_of_install(const struct inventory *inventory, const char *what);

#endif
