/*
 * The scene is what a log says of its own machine: the GPU, the driver, the releases of packages,
 * the language and the kind of container. The releases are judged as `check -r` judges a list.
 */
#ifndef CUDACFG_SCENE_H
#define CUDACFG_SCENE_H

#include "base/truth.h"
#include "diagnose/list/list_review.h"
#include "explain/clue.h"

/* The version of a package that the log only mentions. */
#define ANY_RELEASE "*"

/* Something that is wrong with the releases, on the log's GPU and driver. */
struct scene_fault {
	const struct finding *finding;
	const char *package;           /* in the form of a requirement's name */
	const struct product *product; /* or NULL */
	struct strlist pins;           /* that cure it, where the planner does not; or none */
};

struct scene {
	/* A package's version is a fact too, under its name. The log agrees with itself on each. */
	struct clue *facts;
	struct clue_list settings;
	const struct target *target;
	struct requirement_list releases;
	struct listed_list products;
	struct build_list builds; /* of those products that the table has */
	LIST_OF(scene_fault_list, struct scene_fault) faults;
};

/* Also gives each clue the scene's facts. `given` is as for explain_stream(). */
const struct scene *scene_of(const struct sightings *sightings, const struct target *given);

/* The scene of a clue from this machine, whose environment shows what its log may not. */
const struct scene *scene_of_python(struct clue *clue, const struct python *python);

/* The target with the GPU and the driver of the clue's own message, where that names them. */
struct target *clue_target(const struct clue *clue);

/* The build of a product that the log shows, or NULL. */
const struct build *scene_build(const struct scene *scene, const struct product *product);

/* A fault that can account for the clue; or NULL. A clue with causes limits it to those. */
const struct scene_fault *scene_fault_for(const struct scene *scene, const struct clue *clue);

/* scene_causes.c: puts the cause first that the scene speaks for. */
void clue_weigh_causes(struct clue *clue, const struct scene *scene);
/* The same file: a less sure clue, for a log with no telling one; or NULL. */
struct clue *clue_guess(const struct sightings *sightings, const struct scene *scene);

/* scene_fixes.c: fits the fixes to the scene. */
void clue_tailor(struct clue *clue, const struct scene *scene);

/* scene_library.c: the same for the causes of a missing library. */
void tailor_to_library(struct clue *clue, struct cause *cause, const struct scene *scene);
/* Whether the build loads a library, or only another major of it. Both may be NULL. */
enum truth build_loads(const struct build *build, const char *soname);
/* Whether the log's frameworks bring the missing library, or only another major of it. */
enum truth scene_brings(const struct scene *scene, const char *soname);

/* scene_plan.c: what a fix has to achieve. The log's other products stay as they are if they can.
 */
struct goal {
	const struct product *culprit;
	const struct build *kept; /* that must stay; or NULL */
	bool replaces;            /* the culprit's build goes first, whatever its version */
	const struct build *near; /* the culprit's release that was asked for; or NULL */
};

/* No steps if no plan is known, or if the plan would change nothing. */
struct step_list scene_plan(const struct scene *scene, const struct clue *clue, struct goal goal);

/* For a package that does not look in NVIDIA's wheels, in an environment whose path is not known.
 */
struct step *step_to_expose_wheels(void);

/* With the installer that the log shows. */
struct step *scene_step(const struct clue *clue, enum step_kind kind, struct strlist packages);

#endif
