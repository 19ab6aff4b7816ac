/* The releases that are known to fail on a target, as ranges that steer an installer past them. */
#ifndef CUDACFG_EXCLUSIONS_H
#define CUDACFG_EXCLUSIONS_H

#include "plan/plan.h"

#define NO_VERSION "<0"

struct exclusion {
	const char *name;   /* in the form of struct package */
	const char *spec;   /* what remains allowed; NO_VERSION shuts the package out */
	const char *reason; /* a clause */
};

LIST_OF(exclusion_list, struct exclusion);

/*
 * A version that fails on PyPI may work from the product's own index. Unless `pypi_only`, that
 * version stays allowed wherever the wheels of NVIDIA's that PyPI's build needs are shut out.
 */
struct exclusion_list exclusions_for(const struct target *target, bool pypi_only);

/* The same for conda's packages, which all follow its `cuda-version` and `cudnn`. */
struct exclusion_list exclusions_for_conda(const struct target *target);

/* What all of those on that name allow. */
const char *exclusions_spec(struct exclusion_list exclusions, const char *name);

#endif
