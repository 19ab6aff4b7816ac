/* The compiled files of a Python environment: whose they are, and which of them use the GPU. */
#ifndef CUDACFG_CONTENTS_H
#define CUDACFG_CONTENTS_H

#include "scan/python/imports.h"
#include "scan/python/package_files.h"

/* A package with compiled files that is neither a framework nor one of NVIDIA's libraries. */
struct extension {
	const char *name;
	const struct package *package;
	const struct extension_facts *facts;
	struct strlist files; /* its shared libraries that are on disk */
	struct strlist gone;  /* and those that are not */

	/* The rest is set if it is a consumer: it links CUDA or a framework, or its row says so. */
	bool is_consumer;
	struct strlist entries;       /* the files that Python loads, and that bring those in */
	struct strlist modules;       /* what to import for them */
	const char *for_other_python; /* such a file that this Python does not take; or NULL */
	const struct framework_facts *links; /* the framework, installed or not; or NULL */
	const struct framework *leader;      /* the one that is imported before it, or NULL */
	struct version cuda;                 /* the major that it is built for, if known */
};

/* Two packages that list the same files, with other content. */
struct overlap {
	const struct package *packages[2];
	const struct package *on_disk; /* the one whose copies are there, or NULL */
	struct strlist files;
};

LIST_OF(extension_list, struct extension);
LIST_OF(overlap_list, struct overlap);

struct contents {
	struct extension_list extensions;
	struct overlap_list overlaps;
	struct listed_library_list of_components; /* the libraries of NVIDIA's packages */
	struct map by_path;                       /* -> the first struct listed_library */
	struct map by_name;                       /* the same, by the path's last part */
	struct map overlaps_by_path;
};

/* The first call reads every package's record, and the headers of its libraries. */
const struct contents *python_contents(const struct inventory *inventory,
                                       const struct python *python);

/* Whether it has a framework, or an extension that is a consumer. */
bool python_has_consumers(const struct inventory *inventory, const struct python *python);

/* Whether a framework or an extension depends on its CUDA packages. False for NULL. */
bool python_needs_cuda(const struct inventory *inventory, const struct python *python);

/* A package's record of a loaded file, or NULL. If two packages list it, the first counts. */
const struct listed_library *contents_listing(struct machine *machine,
                                              const struct contents *contents, const char *path);

#endif
