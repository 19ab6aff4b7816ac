/* The small folders that `run` puts on a search path. */
#ifndef CUDACFG_RUN_FOLDER_H
#define CUDACFG_RUN_FOLDER_H

#include "base/folder.h"
#include "host/machine.h"

/*
 * Makes the folder below `kind` in the user's data, or else in a temporary folder, and returns its
 * path. The first entry must be a file, whose text gives the folder its name.
 */
const char *run_folder(struct machine *machine, const char *kind, struct folder folder,
                       struct error *error);

#endif
