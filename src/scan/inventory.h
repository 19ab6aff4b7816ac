/* What a scan found. Plain facts: nothing here is a judgement about what belongs together. */
#ifndef CUDACFG_INVENTORY_H
#define CUDACFG_INVENTORY_H

#include "catalog/components.h"
#include "host/elffile.h"
#include "host/platform.h"
#include "host/walk.h"

/* How strongly the user's present environment points at an install, weakest first. */
enum reach {
	REACH_WORKING_FOLDER, /* only through the working folder, which may be anybody's clone */
	REACH_FOUND,
	REACH_ON_PATH,
	REACH_VARIABLE,
	REACH_MODULE,
	REACH_ACTIVE,
	REACH_CONSUMER,
};

enum ability {
	ABILITY_NONE, /* a needed library is missing */
	ABILITY_RUN,
	ABILITY_BUILD_C,
	ABILITY_BUILD_CUDA,
};

/*
 * What toolkits and cuDNNs have in common. Both begin with it, so a pointer to it is one to them.
 * Its paths hold no links up to their last part.
 */
struct install {
	const char *kind; /* "CUDA" or "cuDNN" */
	const char *id;
	const char *root;
	const char *home; /* its environment, or else the root; one pointer for each */
	const struct layout *layout;
	struct version version;
	enum ability ability;
	struct strlist include_dirs;
	struct strlist lib_dirs;
	struct strlist found_by;
	struct strlist reached_from; /* the places whose search led here */
	enum reach reach;
	const char *reach_source; /* the entry of found_by that gave the reach */
	bool in_environment;      /* of conda or Python */
	struct strlist open_dirs; /* those of its folders that anyone may write to; see trust.h */
};

/* One file of a component. */
struct copy {
	const struct component *component;
	const char *path; /* by its SONAME where that name exists */
	const char *soname;
	struct version version;
	const char
		*header; /* the component's main one; only copy_of_toolkit() and copy_at() look */
};

LIST_OF(copy_list, struct copy);

/* Any of the pointers may be NULL, but not both nvcc and cudart. */
struct toolkit {
	struct install install;
	const char *nvcc;        /* to call */
	const char *nvcc_binary; /* the same, unless that is a script in front of this one */
	struct version nvcc_version;
	const char *header; /* cuda_runtime_api.h */
	struct version header_version;
	const char *cublas_header;
	bool lacks_cccl;           /* which its cuda_fp16.h, and so cuBLAS's header, includes */
	const struct copy *cudart; /* which decides the toolkit's release */
	struct copy_list copies;   /* of the components that a stack links, cudart among them */
};

struct cudnn {
	struct install install;
	struct copy *library;
	struct version built_for; /* a CUDA version, of which only the major is reliable */
	const char *header;       /* cudnn.h, or NULL */
	struct version header_version;
	struct strlist parts; /* the SONAMEs of its sub-libraries, the core first */
	bool is_jit_only; /* it has, by design, only the graph API and the engines that compile */
	struct strlist faults; /* what keeps it from running, each a sentence */
	struct strlist header_faults;
};

enum driver_kind {
	DRIVER_ABSENT,
	DRIVER_REAL,
	DRIVER_STUB,
	DRIVER_COMPAT,
	DRIVER_WSL,
};

/* Whether the driver's files stand for a driver that programs here will meet. */
enum driver_use {
	DRIVER_IN_USE,
	DRIVER_LEFT_OVER, /* a library without a kernel module, as on a login node */
	DRIVER_OF_HOST,   /* the module of a host that gave this container no GPU */
};

struct driver {
	enum driver_use use;
	enum driver_kind kind; /* of the libcuda.so.1 that the loader would take */
	const char *library;   /* or NULL */

	const char *library_version; /* driver versions stay text, for their leading zeros */
	const char *kernel_version;
	struct strlist serves; /* the kernel branches that the library says it can run on */
	const char *version;   /* the one of those two that decides what CUDA can run, or NULL */
	struct version cuda;   /* the newest CUDA that it supports in full */
	bool overridden;       /* by CONDA_OVERRIDE_CUDA */
	const char *trouble;   /* what went wrong when it was asked, or NULL */
};

/* Whether this process can use a GPU, and if not, what keeps it away. */
enum gpu_access {
	GPU_VISIBLE,
	GPU_MASKED,      /* by CUDA_VISIBLE_DEVICES */
	GPU_NOT_GRANTED, /* to this container */
	GPU_DENIED,      /* by a cgroup, to this job */
	GPU_REVOKED,     /* by a cgroup, which keeps this container from the driver altogether */
	GPU_FORBIDDEN,   /* by the permissions of its device node */
	GPU_NOT_OFFERED, /* by the driver, which excludes it or has no MIG instance on it */
};

struct gpu {
	const char *name;
	const char *uuid;   /* or NULL */
	const char *bus_id; /* or NULL */
	const char *node;   /* in /dev, or NULL */
	int sm;             /* 86 for compute capability 8.6; 0 if unknown */
	enum gpu_access access;
	int index; /* CUDA's number for it, if it is visible */
};

/* Something that looks like part of an install, but cannot serve as one. */
struct unusable_file {
	const char *path;
	enum elf_status status; /* ELF_ABSENT for a header whose library is missing */
	const char *problem;    /* the end of a sentence about the path */
	const char *source;
	enum reach reach;
};

LIST_OF(install_list, struct install);
LIST_OF(toolkit_list, struct toolkit);
LIST_OF(cudnn_list, struct cudnn);
LIST_OF(gpu_list, struct gpu);
LIST_OF(unusable_list, struct unusable_file);

struct inventory {
	struct machine *machine;
	const struct platform *platform;
	const struct loader *loader;
	struct toolkit_list toolkits; /* newest first */
	struct cudnn_list cudnns;
	struct unusable_list unusable_files;
	const struct driver *driver; /* or NULL */
	struct gpu_list gpus;        /* in the order of the PCI bus, where /proc lists them */
	bool gpus_are_guessed;   /* only the driver knows which are visible, and it was not asked */
	const char *unbound_gpu; /* the PCI address of one that no NVIDIA module serves, or NULL */
	const struct target *target; /* what verdicts are for; see target.h */
	const struct python *python; /* the consumer, or NULL */
	/* The folders that hold NVIDIA's libraries and may serve a fix, the newest first. */
	struct strlist library_dirs;
	struct strlist sources; /* where the scan looked, for people */
	bool in_conda_build;
	const struct scan_request *unfinished; /* of a scan that stopped early, or NULL */
};

/* The file by which a prefix of links that cudacfg made is known. Such a folder is no install. */
#define PREFIX_MARK_FILE ".cudacfg-prefix"
bool is_prefix_of_links(struct machine *machine, const char *dir);

/* Its link to the headers of an environment's toolkit as they are now. */
#define LIVE_INCLUDE "installed/include"
/* What a prefix has in place of a static library that is linked and never called. */
#define EMPTY_ARCHIVE "!<arch>\n"

/* The variables whose folders are searched for programs, libraries, headers and modules. */
struct strlist search_path_variables(void);

struct scan_request {
	struct strlist named; /* paths given as --cuda or --cudnn */
	struct strlist roots; /* from the settings */
	struct strlist trees; /* --search */
	const char *python;   /* --python, or NULL for the active environment */
	void (*progress)(const char *dir, size_t folders);
	/*
	 * Stop if the active environment and the variables lead to just one toolkit and one cuDNN,
	 * and nothing else could be pointed at more strongly.
	 */
	bool may_stop_early;
};

/* Fails only over what the user asked for: a tree or a Python that is not there. */
struct inventory *inventory_scan(struct machine *machine, const struct scan_request *request,
                                 struct error *error);

/* The same machine with all its installs, for an inventory that is `unfinished`. */
struct inventory *inventory_finish(const struct inventory *inventory);

/*
 * The same machine with the Python that the user probably means, where none is named or active: the
 * first that has anything for the GPU, or else the first at all. NULL if there is none.
 */
struct inventory *inventory_with_likely_python(const struct inventory *inventory,
                                               struct scan_request request);

/* An inventory of nothing, for callers that need only the platform and the loader. */
struct inventory *inventory_begin(struct machine *machine);

/* The copy of the component whose `library` is given, or NULL. */
const struct copy *copy_among(struct copy_list copies, const char *library);

struct strlist copy_paths(struct copy_list copies);

/* Whether a fix may lead to it, which one in the working folder must not. */
bool install_is_offered(const struct install *install);

bool install_is_cudnn(const struct install *install);

/* "CUDA 12.9 (/usr/local/cuda-12.9)" */
const char *install_label(const struct install *install);
const char *ability_name(enum ability ability);

/* Whether that libcudnn.so.N has beside it exactly the parts of a JIT-only package. */
bool cudnn_is_jit_only(struct machine *machine, const char *library);

/* Whether both are one release for one CUDA major. False if either is NULL. */
bool cudnn_is_same_build(const struct cudnn *a, const struct cudnn *b);

/* The install that a file belongs to, or NULL. */
struct cudnn *inventory_cudnn_of(const struct inventory *inventory, const char *path);
struct toolkit *inventory_toolkit_of(const struct inventory *inventory, const char *path);

/* The version behind a cudnn.h, which may belong to no install. Unknown for NULL. */
struct version inventory_header_version(const struct inventory *inventory, const char *path);

/* Every usable file of that name in library_dirs. */
struct strlist inventory_copies_of(const struct inventory *inventory, const char *name);
/* The SONAMEs under which the same library is present: libcudnn.so.8 for libcudnn.so.9. */
struct strlist inventory_other_majors(const struct inventory *inventory, const char *name);

#endif
