/* The program that owns an environment, and so is the one to change it. */
#ifndef CUDACFG_INSTALLER_H
#define CUDACFG_INSTALLER_H

#include "scan/installs/owner.h"
#include "scan/python/python.h"

enum installer_kind {
	INSTALLER_PIP,
	INSTALLER_UV,
	INSTALLER_CONDA,
	INSTALLER_APT,
};

enum project_tool {
	PROJECT_UV,
	PROJECT_POETRY,
	PROJECT_PIXI,
	PROJECT_PDM,
	PROJECT_PIPENV,
	PROJECT_TOOLS,
};

/* A project whose tool makes the environment from a manifest, and would undo a mere install. */
struct project {
	enum project_tool tool;
	const char *name;     /* of the tool's program */
	const char *manifest; /* its path, or only its name if the project's folder is unknown */
	const char *text;     /* of the manifest; may be empty */
	const char *part;     /* the environment's name, where a project has several; or NULL */
};

struct installer {
	enum installer_kind kind;
	const char *name;              /* "pip", "uv", "conda", "mamba", "micromamba" or "apt" */
	const char *environment;       /* a prefix, or a folder of wheels; NULL for apt */
	const char *python;            /* for pip and uv */
	bool is_new;                   /* installing creates the environment */
	const struct project *project; /* or NULL */
	bool is_of_system;             /* its environment is a Python that the system manages */
};

/* For one package of a Python environment; with NULL, for the environment as a whole. */
const struct installer *installer_of_python(struct machine *machine, const struct python *python,
                                            const struct package *package);

/* For wheels in that environment, also where conda made it. */
const struct installer *installer_of_wheels(struct machine *machine, const struct python *python);

/* For wheels where no environment is known. */
const struct installer *installer_of_any_python(void);

/* The project that manages the environment at that prefix, or NULL. A link in the path may lead
 * from the project. */
const struct project *project_of(struct machine *machine, const char *prefix);

/*
 * For each list of the manifest that has the package of that requirement: the tool's option for
 * that list, such as "--group=dev", or "" for the main one.
 */
struct strlist project_lists_with(const struct project *project, const char *package);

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

/* The path of the program to start for it, or NULL if that is not installed. */
const char *installer_program(struct machine *machine, const struct installer *installer);

/* The NAME=value with which to start it, so that it changes nothing outside its environment. */
struct strlist installer_settings(struct machine *machine, const struct installer *installer);

/*
 * False for a package that would then still hide its replacement, as in the
 * user's site-packages.
 */
bool installer_can_replace(struct machine *machine, const struct installer *installer,
                           const struct package *package);

/* These two start the installer. The name of a setting that sends its files elsewhere, or NULL. */
const char *installer_diversion(struct machine *machine, const struct installer *installer);
/* Whether it may write into a file that another package has installed, and not replace the file. */
bool installer_overwrites(struct machine *machine, const struct installer *installer);

/* Whether conda, mamba or micromamba is installed. */
bool conda_is_available(struct machine *machine);

bool is_installed_by_conda(struct machine *machine, const struct package *package);

#endif
