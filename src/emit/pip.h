/* Making pip act on the Python that the user has named, which may have no pip of its own. */
#ifndef CUDACFG_PIP_H
#define CUDACFG_PIP_H

#include "emit/view.h"

/*
 * Gives the view the inventory's Python, and a folder with templates/pip.sh under each of pip's
 * names. If that folder cannot be made, this fails for a command that is pip, and warns for others.
 */
bool view_direct_pip(struct view *view, const char *command, struct error *error);

#endif
