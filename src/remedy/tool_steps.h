/* The host's build tools: whether a Python has them, and the steps that get them. */
#ifndef CUDACFG_TOOL_STEPS_H
#define CUDACFG_TOOL_STEPS_H

#include "remedy/step.h"

/* The C compiler that Triton would take; and why there is none. */
bool python_has_compiler(struct machine *machine, const struct python *python);
const char *compiler_absence(struct machine *machine);
struct step *step_for_compiler(struct machine *machine, const struct python *python);

/* Python.h; and where it belongs. */
bool python_has_header(struct machine *machine, const struct python *python);
const char *python_header(const struct python *python);
struct step *step_for_python_header(struct machine *machine, const struct python *python);

/* For a program such as ninja or g++. NULL for one that is not known. */
struct step *step_for_tool(struct machine *machine, const char *program);

/* Installs the packages `debian` with apt; on another system, says to install `other`. */
struct step *step_for_system_package(struct machine *machine, const char *debian,
                                     const char *other);

#endif
