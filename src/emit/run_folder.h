/* The small folders that `run` puts on a search path. */
#ifndef CUDACFG_RUN_FOLDER_H
#define CUDACFG_RUN_FOLDER_H

#include "base/folder.h"
#include "emit/view.h"

/*
 * Makes the folder below `kind` in the user's data, or else in a temporary folder, and returns its
 * path. The first entry must be a file, whose text gives the folder its name.
 */
const char *run_folder(struct machine *machine, const char *kind, struct folder folder,
                       struct error *error);

/*
 * Gives the view the inventory's Python, and a folder with templates/pip.sh under each of pip's
 * names. If that folder cannot be made, this fails for a command that is pip, and warns for others.
 */
bool view_direct_pip(struct view *view, const char *command, struct error *error);

#endif
