/* A Python environment and what its frameworks need, read from files. Python is never run. */
#ifndef CUDACFG_SCAN_PYTHON_H
#define CUDACFG_SCAN_PYTHON_H

#include "catalog/frameworks.h"
#include "scan/records.h"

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

struct python {
	const char *prefix;
	const char *executable; /* or NULL */
	struct version version;
	struct strlist site_dirs; /* in the order of sys.path */
	struct package_list packages;
	struct framework_list frameworks;
};

/* `path` is an executable, a prefix or a site-packages folder. */
const struct python *python_read(const struct inventory *inventory, const char *path,
                                 struct error *error);

/* The active venv or conda environment, or NULL. */
const struct python *python_read_active(const struct inventory *inventory);

/* Whether any of its frameworks is built for CUDA. False for NULL. */
bool python_uses_cuda(const struct python *python);

/* "PyTorch 2.4.0" */
const char *framework_label(const struct framework *framework);

/* The SONAME under which it asks for a component's library, such as "libcudart"; or NULL. */
const char *framework_soname(const struct framework *framework, const char *stem);

#endif
