/* What importing a Python framework loads, replayed. */
#ifndef CUDACFG_RESOLVE_IMPORT_H
#define CUDACFG_RESOLVE_IMPORT_H

#include "resolve/process.h"
#include "scan/python.h"

/* Starts the environment's interpreter, or a stand-in if it has none. */
void import_start(const struct inventory *inventory, struct process *process,
                  const struct python *python);

/* Loads the framework's libraries into the process, and what it opens once it uses a GPU. */
void import_framework(const struct inventory *inventory, struct process *process,
                      const struct python *python, const struct framework *framework);

/* Whether the framework looks in the folders of NVIDIA's wheels by itself. */
bool import_finds_wheels(const struct inventory *inventory, const struct framework *framework);

/* The file of that name among the environment's NVIDIA wheels, or NULL. */
const char *wheel_library(struct machine *machine, const struct python *python, const char *name);

#endif
