/* Where conda, mamba and similar tools keep environments. */
#ifndef CUDACFG_CONDA_ENVS_H
#define CUDACFG_CONDA_ENVS_H

#include "host/machine.h"

/* The prefixes that those systems know of. */
struct strlist conda_listed_environments(struct machine *machine);
struct strlist conda_folder_environments(struct machine *machine);

/* `bases` are the prefixes, ~/.conda among them, that may hold a configuration file. */
struct strlist condarc_envs_dirs(struct machine *machine, struct strlist bases);

#endif
