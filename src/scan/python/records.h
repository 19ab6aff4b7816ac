/* Package records of conda and pip. */
#ifndef CUDACFG_RECORDS_H
#define CUDACFG_RECORDS_H

#include "packages/requirement.h"
#include "scan/inventory.h"

/* NVIDIA's files come in packages whose names start so, which spares reading all the others. */
#define NVIDIA_PACKAGES "cu|libcu|libn|nccl|nvidia|tensorrt"

struct package {
	const char *name;    /* in lower case, with underscores for hyphens */
	const char *version; /* as written */
	const char *record;  /* its dist-info or egg-info folder, or its file in conda-meta */
	const char *root;    /* the folder that its files are listed from */
	bool is_of_conda;    /* it was read from conda-meta */
};

LIST_OF(package_list, struct package);

/* The packages recorded in a site-packages folder. */
struct package_list packages_in(struct machine *machine, const char *dir);

/* The package that a file in conda-meta records, as conda spells it; NULL for another file. */
const char *conda_record_name(const char *file, const char **version);

/* The packages of a conda environment; none for another folder. */
struct package_list conda_packages_in(struct machine *machine, const char *prefix);

/* The first of them whose name matches one of the |-separated patterns, or NULL. */
const struct package *package_named(struct package_list packages, const char *patterns);

/* Its name as installers spell it, with hyphens. */
const char *package_name(const struct package *package);

/* "nvidia-nccl-cu12 2.20.5" */
const char *package_label(const struct package *package);

/* The CUDA major in a name with -cu12 or the like; else unknown. */
struct version package_cuda(const struct package *package);

/* The program that installed it, by its own record: "pip", "uv", "conda" and so on. */
const char *package_installer(struct machine *machine, const struct package *package);

/* The recorded size of a path below site-packages; 0 if it has none, and -1 if not listed. */
long package_file_size(struct machine *machine, const struct package *package, const char *entry);

/* Whether it is one of NVIDIA's, and holds the library of a component. */
bool package_is_component(const struct package *package);

/*
 * The values of a field of METADATA or PKG-INFO, which are laid out like an e-mail: the fields
 * end at the first empty line, and an indented line continues one. `text` may be NULL.
 */
struct strlist metadata_values(const char *text, const char *field);

/* The wheels recorded for an install, in its site-packages or in a dist-info folder of its own. */
struct package_list install_wheels(struct machine *machine, const struct install *install);

/* The version with the further parts that a matching wheel's record gives, if the two agree. */
struct version wheel_refine(struct version version, struct package_list wheels,
                            const char *pattern);

/* The CUDA version that a conda environment pins, or unknown. */
struct version conda_cuda_version(struct machine *machine, const char *root);

#endif
