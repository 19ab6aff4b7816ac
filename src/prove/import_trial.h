/* Importing modules in an environment's own Python, each in a process of its own. */
#ifndef CUDACFG_IMPORT_TRIAL_H
#define CUDACFG_IMPORT_TRIAL_H

#include "prove/proof.h"

struct import_trial {
	const struct package *package;
	const char *module;
	struct strlist settings; /* for its process, as in struct child; the caller may set them */

	/* Set by import_trials_run(). The stage is not-run if the failure is no fault here. */
	struct stage stage;
	struct strlist mapped; /* the names of the libraries that a success has loaded */
	const char *traceback; /* of a failure; or the last output, if Python itself died */
	struct strlist files;  /* that the traceback leads through, the outermost first */
	const char *missing;   /* the module that Python did not find, or NULL */
	const char *provider; /* the file of the module that lacks a name or a submodule, or NULL */
};

LIST_OF(import_trial_list, struct import_trial);

/*
 * What a child gets in its environment to run that Python: the variables of an activation, and
 * those without which JAX and TensorFlow take most of a GPU's memory from other people.
 */
struct strlist settings_for_python(struct machine *machine, const struct python *python);

/* One for each module of the packages that use the GPU, or depend on one that does. */
struct import_trial_list import_trials_for(const struct diagnosis *diagnosis);

typedef void stage_listener(const struct stage *stage, void *context);

/*
 * Runs them side by side, each for at most `seconds`; one that takes longer is inconclusive.
 * `on_end` gets each stage as it ends, and may be NULL.
 */
void import_trials_run(struct import_trial_list trials, const struct diagnosis *diagnosis,
                       int seconds, stage_listener *on_end, void *context);

#endif
