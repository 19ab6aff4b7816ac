/* Steps that make the packages of a Python environment fit each other. */
#ifndef CUDACFG_EXTENSION_STEPS_H
#define CUDACFG_EXTENSION_STEPS_H

#include "remedy/step.h"
#include "scan/python/contents.h"

/* A build of the extension for the installed framework; or that framework, if there is none. */
struct step_list advice_fitting_extension(const struct inventory *inventory,
                                          const struct python *python,
                                          const struct extension *extension);

/* For a package whose CUDA does not suit the target: its extra for one that does, as [cu12]; or
 * none. */
struct step_list advice_extra_for_cuda(const struct inventory *inventory,
                                       const struct python *python, const struct package *package,
                                       struct version built_for);

/* For a requirement of the package that the environment does not meet. */
struct step_list advice_for_pin(const struct inventory *inventory, const struct python *python,
                                const struct package *package, const struct requirement *pin);

/* What the package that lists the file asks for, and lacks or has in another release; or none. */
struct step_list advice_requirements(const struct inventory *inventory, const struct python *python,
                                     const char *path);

/* For a package whose files `intruder` has overwritten. */
struct step_list advice_restore(const struct inventory *inventory, const struct python *python,
                                const struct package *package, const struct package *intruder);

/* For a framework and another consumer, named by its label, that want different wheels of one
 * component. */
struct step_list advice_agreement(const struct inventory *inventory, const struct python *python,
                                  const struct framework *one, const char *other);

/* Whether the framework asks for that package, and it is the one for the framework's CUDA. */
bool framework_wants(const struct inventory *inventory, const struct python *python,
                     const struct framework *framework, const struct package *package);

/* Whether pip or uv has installed it by name, and not from a folder or an address. */
bool is_wheel_from_index(struct machine *machine, const struct package *package);

#endif
