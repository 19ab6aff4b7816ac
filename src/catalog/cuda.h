/* CUDA releases and their drivers. data/cuda.cfg explains the columns. */
#ifndef CUDACFG_CUDA_H
#define CUDACFG_CUDA_H

#include "catalog/table.h"

struct cuda_release {
	struct version cuda, ptx;
	const char *driver;
	int gcc, clang;
	bool doubtful;
};

struct oldest_driver {
	const char *cuda;
	const char *driver;
};

struct known_arch {
	int sm;
	const char *cuda, *a, *f;
	int last_driver;
	bool tegra;
	const char *joins;
	int renamed;
};

struct cubin_format {
	const char *format;
	int from_sm;
	struct version cuda;
};

struct host_clash {
	const char *cuda, *glibc, *gcc, *processor;
	const char *patched;
	const char *symptom;
	const char *cure;
	int safe_gcc;
	bool force_inlines;
};

struct build_tool {
	const char *name;
	struct strlist order;
};

struct build_packages {
	const char *cuda;
	struct strlist conda, wheels;
	bool wheels_have_nvcc;
};

struct cuda_tables {
	LIST_OF(cuda_release_list, const struct cuda_release) toolkits; /* the oldest first */
	LIST_OF(oldest_driver_list, const struct oldest_driver) oldest_drivers;
	struct version zstd_from;
	LIST_OF(cubin_format_list, const struct cubin_format) cubin_formats;
	LIST_OF(known_arch_list, const struct known_arch) arches;
	const char *project_arches, *default_arches;
	LIST_OF(host_clash_list, const struct host_clash) host_clashes;
	LIST_OF(build_tool_list, const struct build_tool) build_tools;
	LIST_OF(build_packages_list, const struct build_packages) build_packages;
};

extern struct data_file cuda_file;
const struct cuda_tables *cuda_tables(void);

/* The row of that X.Y, or NULL. */
const struct cuda_release *cuda_release_of(struct version cuda);
const struct cuda_release *cuda_newest_release(void);
bool cuda_is_known(struct version cuda);

/* The branch of the driver that came with the release, as 550. */
int release_branch(const struct cuda_release *release);

/* The newest released toolkit that matches the spec, or any with NULL. Unknown if none does. */
struct version cuda_newest_matching(const char *spec);

/* The packages that complete that CUDA for building; none if there are none. */
struct build_packages cuda_build_packages(struct version cuda);

/* The oldest driver that runs a toolkit's programs at all, or NULL if it is unknown. */
const char *driver_needed_by(struct version cuda);

/* The newest CUDA that a driver supports in full. */
struct version cuda_supported_by(const char *driver);

#endif
