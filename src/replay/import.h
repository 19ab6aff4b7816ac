/* What importing a Python framework or extension loads, replayed. */
#ifndef CUDACFG_IMPORT_H
#define CUDACFG_IMPORT_H

#include "replay/process.h"
#include "scan/python/contents.h"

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

/* The file that cuda-pathfinder loads by its path for that SONAME. NULL leaves it to the loader. */
const char *pathfinder_library(const struct inventory *inventory, const struct python *python,
                               const char *name);

/* How much a package depends on the files that its replay holds. */
enum reliance {
	RELIES_NOT,     /* they are plugins, and others serve */
	RELIES_PERHAPS, /* it has no others for that work, but its import does without */
	RELIES_FULLY,
};

/*
 * Loads the extension's files into the process. Of those that fail to load, only
 * the ones that matter most are kept.
 */
enum reliance import_extension(const struct inventory *inventory, struct process *process,
                               const struct python *python, const struct extension *extension);

/* Whether it has asked in vain for a framework's library or symbol since `before`. */
bool process_lacks_framework(const struct process *after, const struct process *before);

/* For one with a file for each CUDA, the file that it asks for. That may not exist. */
const char *extension_file_for_cuda(struct machine *machine, const struct extension *extension);

#endif
