/* A Python environment and what its frameworks need, read from files. Python is never run. */
#ifndef CUDACFG_PYTHON_H
#define CUDACFG_PYTHON_H

#include "catalog/frameworks.h"
#include "packages/marker.h"
#include "scan/python/records.h"

struct framework {
	const char *name;
	const struct package *package;
	const struct framework_facts *facts;
	const char *site_dir; /* the site-packages that holds it */
	struct strlist libraries;
	struct version cuda;  /* what it was built for; unknown for a CPU build */
	struct version cudnn; /* the oldest that it accepts; unknown if it uses none */
};

LIST_OF(framework_list, struct framework);

/* What is read only when somebody asks for it, and then once. */
struct python_memory {
	struct map requirements; /* by a package's record */
	struct map mentions;     /* the same */
	struct map traces;       /* by a module's name */
	struct map modules;      /* by their folder */
	struct marker_values markers;
	const struct contents *contents;
};

struct python {
	const char *prefix;
	const char *base_prefix; /* of the interpreter that a venv was made from; else the prefix */
	const char *executable;  /* or NULL */
	struct version version;
	struct strlist site_dirs; /* in the order of sys.path */
	struct map editable;      /* a module -> where an editable install keeps it */
	struct package_list packages;
	struct package_list conda_packages;
	struct framework_list frameworks;
	struct python_memory *memory;
};

/* `path` is an executable, a prefix or a site-packages folder. */
const struct python *python_read(const struct inventory *inventory, const char *path,
                                 struct error *error);

/* The active venv or conda environment, or NULL. */
const struct python *python_read_active(const struct inventory *inventory);
/* The folder of the active environment, or NULL. */
const char *python_active_prefix(const struct machine *machine);

/* The Pythons that the user may mean when none is named or active, the likeliest first. */
struct strlist python_candidates(struct machine *machine);

/* The first of those, or NULL. */
const struct python *python_on_path(const struct inventory *inventory);

/* The environment that pip, uv or conda has installed this program into, or NULL. */
const char *python_holding_cudacfg(struct machine *machine);

/* For python_read(): sets the paths and the version. `path` exists, and is absolute. */
void python_locate(struct machine *machine, struct python *python, const char *path);

/* The Python that a pyenv shim starts, or NULL if there is none. Any other path is returned. */
const char *python_behind_shim(struct machine *machine, const char *path);

/* The folder or the file that `import NAME` finds for a name without dots, or NULL. */
const char *python_find_module(struct machine *machine, const struct python *python,
                               const char *name);

/* Whether the first part of that name is installed, or in the standard library. */
bool python_has_module(struct machine *machine, const struct python *python, const char *module);

/* The module of that name in a folder, compiled or else as source; or NULL. */
const char *module_file(struct machine *machine, const struct python *python, const char *dir,
                        const char *name);

/* Whether a compiled module's name allows this Python to load it. */
bool python_takes_module(const struct python *python, const char *path);

/* The installed framework that `import MODULE` gives, or NULL. */
const struct framework *python_framework(const struct python *python, const char *module);

/* Whether any of its frameworks is built for CUDA. False for NULL. */
bool python_uses_cuda(const struct python *python);

/* Its CUDA build of a framework that compiles extensions with nvcc; or NULL, also for NULL. */
const struct framework *python_extension_builder(const struct python *python);

/* "PyTorch 2.4.0" */
const char *framework_label(const struct framework *framework);

/* The SONAME under which it asks for a component's library, such as "libcudart"; or NULL. */
const char *framework_soname(const struct framework *framework, const char *stem);

#endif
