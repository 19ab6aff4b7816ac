/* Steps that get a consumer a library that it lacks, from the package that really holds it. */
#ifndef CUDACFG_LIBRARY_STEPS_H
#define CUDACFG_LIBRARY_STEPS_H

#include "remedy/step.h"

/* Who lacks the library. */
struct recipient {
	const struct inventory *inventory;
	const struct python *python;       /* that it runs in, or NULL */
	const struct framework *framework; /* or NULL */
	struct version cuda;               /* that it is built for, if known */
	bool finds_wheels; /* it looks in the folders of NVIDIA's wheels without being told */
};

struct step_list advice_library(const struct recipient *recipient, const char *soname);

/*
 * For a wheel's library that is there, but lacks a function that `caller` needs: the change of
 * either wheel that makes them agree. No steps if the framework's pins allow none.
 */
struct step_list advice_agreeing_libraries(const struct recipient *recipient, const char *soname,
                                           const char *caller);

/*
 * For one of NVIDIA's libraries that is too old or too new for a GPU: a release with the same
 * SONAME that suits it. No steps if there is none, or if the framework insists on this one.
 */
struct step_list advice_library_for_gpu(const struct recipient *recipient, const char *path,
                                        int sm);

/* Whether the framework's own packages are meant to bring that library. */
bool framework_brings(const struct recipient *recipient, const char *soname);

#endif
