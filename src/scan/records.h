/* Package records of conda and pip. */
#ifndef CUDACFG_SCAN_RECORDS_H
#define CUDACFG_SCAN_RECORDS_H

#include "scan/inventory.h"

struct package {
	const char *name;    /* in lower case, with underscores for hyphens */
	const char *version; /* as written */
	const char *record;  /* its dist-info folder */
};

LIST_OF(package_list, struct package);

/* The packages recorded in a site-packages folder. */
struct package_list packages_in(struct machine *machine, const char *dir);

/* The first of them whose name matches one of the |-separated patterns, or NULL. */
const struct package *package_named(struct package_list packages, const char *patterns);

/* Its name as installers spell it, with hyphens. */
const char *package_name(const struct package *package);

/* The program that installed it, by its own record: "pip", "uv", "conda" and so on. */
const char *package_installer(struct machine *machine, const struct package *package);

/* The size that it records for a path below site-packages; 0 for none, and -1 if it is not listed.
 */
long package_file_size(struct machine *machine, const struct package *package, const char *entry);

/* The paths of the shared libraries that it records. */
struct strlist package_libraries(struct machine *machine, const struct package *package);

/* The versions of package `name` that it asks for, such as "==9.1.0.70"; "" for any, NULL for none.
 */
const char *package_requirement(struct machine *machine, const struct package *package,
                                const char *name);

/* The wheels recorded for an install, in its site-packages or in a dist-info folder of its own. */
struct package_list install_wheels(struct machine *machine, const struct install *install);

/* The version with the further parts that a matching wheel's record gives, if the two agree. */
struct version wheel_refine(struct version version, struct package_list wheels,
                            const char *pattern);

/* The CUDA version that a conda environment pins, or unknown. */
struct version conda_cuda_version(struct machine *machine, const char *root);

#endif
