/* The program that owns an environment, and so is the one to change it. */
#ifndef CUDACFG_REMEDY_INSTALLER_H
#define CUDACFG_REMEDY_INSTALLER_H

#include "scan/owner.h"
#include "scan/python.h"

enum installer_kind {
	INSTALLER_PIP,
	INSTALLER_UV,
	INSTALLER_CONDA,
	INSTALLER_APT,
};

struct installer {
	enum installer_kind kind;
	const char *name;        /* "pip", "uv", "conda", "mamba", "micromamba" or "apt" */
	const char *environment; /* a prefix, or a folder of wheels; NULL for apt */
	const char *python;      /* for pip and uv */
	bool is_new;             /* installing creates the environment */
};

/* For one package of a Python environment; with NULL, for the environment as a whole. */
const struct installer *installer_of_python(struct machine *machine, const struct python *python,
                                            const struct package *package);

/* For wheels in that environment, also where conda made it. */
const struct installer *installer_of_wheels(const struct python *python);

const struct installer *installer_of_conda_prefix(struct machine *machine, const char *prefix);

/* Each is NULL where no environment holds the package or the install. */
const struct installer *installer_of_owner(const struct inventory *inventory,
                                           const struct owner *owner);
const struct installer *installer_of_install(const struct inventory *inventory,
                                             const struct install *install);

/* For a conda environment, or a folder of wheels, that does not exist yet. */
const struct installer *installer_for_new_conda(struct machine *machine, const char *name);
const struct installer *installer_for_new_folder(struct machine *machine, const char *name);

const struct installer *installer_of_system(void);

/* Whether conda, mamba or micromamba is at hand. */
bool conda_is_available(struct machine *machine);

#endif
