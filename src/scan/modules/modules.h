/* Finding the modulefiles that may name an install. */
#ifndef CUDACFG_MODULES_H
#define CUDACFG_MODULES_H

#include "host/machine.h"

struct strlist module_files_available(struct machine *machine);
bool module_is_relevant(struct machine *machine, const char *file);
struct strlist module_paths_in(struct machine *machine, const char *file);

#endif
