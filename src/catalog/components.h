/*
 * The libraries that make up CUDA and that build on it. This is the one list of them: whatever
 * recognises a file, a symbol or a package asks here. data/components.cfg explains the columns.
 */
#ifndef CUDACFG_COMPONENTS_H
#define CUDACFG_COMPONENTS_H

#include "catalog/table.h"

struct soname_rule {
	const char *cuda;
	const char *suffix;
};

struct component {
	const char *name;    /* "cuFFT" */
	const char *library; /* "libcufft" */
	struct strlist parts, links;
	const char *version_from;
	const char *header, *headers, *symbols;
	const char *wheel, *later_wheel, *wheel_dir, *wheel_cuda, *wheel_pin;
	const char *conda, *conda_dev, *toolkit_dir;
	bool in_toolkit, in_stack, compiles, pinned;
	const char *opened_bare;
	LIST_OF(soname_rule_list, const struct soname_rule) sonames;
};

LIST_OF(component_list, const struct component);

extern struct data_file components_file;
struct component_list components(void);

/* The component that a library, named by its path or its file name, belongs to; or NULL. */
const struct component *component_of(const char *path);
bool is_cuda_library(const char *path);
/* Whether frameworks link the library on GPUs that it has no code for, and do without it. */
bool serves_some_gpus_only(const char *path);
/* Whether the file is one of the component whose `library` is given. */
bool is_library_of(const char *path, const char *library);

/* The component that a header or a symbol belongs to, or NULL. */
const struct component *component_of_header(const char *name);
const struct component *component_of_symbol(const char *name);

enum file_kind {
	FILE_PROGRAM,
	FILE_HEADER,
	FILE_LIBRARY,
};

/* The component that a name in a folder of that kind belongs to, or NULL. */
const struct component *component_of_file(enum file_kind kind, const char *name);
/* Whether such a name is one that is released with the toolkit. */
bool is_toolkit_file(enum file_kind kind, const char *name);

struct loose_header {
	const char *headers, *wheel, *conda;
};

/* The row of a header that belongs to no component and is packaged apart, or NULL. */
const struct loose_header *loose_header_of(const char *name);

/* The component that people call so, as in "curand", "cuRAND" or "libcurand"; or NULL. */
const struct component *component_named(const char *name);
/* The stems of the libraries that a program links to use it, the main one first. */
struct strlist component_links(const struct component *component);

/* Short |-separated prefixes, one of which each of their files starts with. */
const char *component_file_prefixes(void);

/* Its SONAME in that release of CUDA, or NULL. A bare major stands for its last release. */
const char *component_soname(const struct component *component, struct version cuda);

/*
 * The newest CUDA release for which it comes with that SONAME; one of the `preferred` major if
 * there is any. Unknown if the tables have none.
 */
struct version component_cuda_for(const struct component *component, const char *soname,
                                  struct version preferred);

/* Its wheel for that CUDA, or NULL; and that wheel's folder of libraries below site-packages. */
const char *component_wheel(const struct component *component, struct version cuda);
const char *component_wheel_dir(const struct component *component, struct version cuda);

/* A pattern for its wheels of any CUDA, as package records spell them; "" if it has none. */
const char *component_wheel_pattern(const struct component *component);

/* "libcudart" for libcudart.so.12, and for a bundled libcudart-1a2b3c4d.so.12; else NULL. */
const char *library_stem(const char *name);
/* What follows ".so." in the last part of a path. */
struct version library_name_version(const char *path);

#endif
