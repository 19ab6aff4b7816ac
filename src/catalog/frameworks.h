/* Python packages that need more than their files tell. data/python.cfg explains the columns. */
#ifndef CUDACFG_FRAMEWORKS_H
#define CUDACFG_FRAMEWORKS_H

#include "catalog/table.h"

struct framework_release {
	const char *version;
	struct version cuda, cudnn;
};

struct framework_facts {
	const char *name, *module;
	const char *provides, *symbols, *tells_abi, *global_libraries, *conda_parts;
	const char *also_imports;
	bool has_jit;
	const char *packages, *variants, *companions;
	const char *cpu_package, *conda_package;
	const char *partners_from, *nvrtc_ptx_fallback;
	const char *info, *cuda_key, *cudnn_key, *cuda_build_if;
	const char *wheels_file, *wheels_first_if, *preloader;
	const char *arch_variable;
	struct strlist extensions_need;
	struct strlist modules, libraries, later_libraries, opens, opens_later, preloads, partners;
	bool cuda_in_name, checks_cudnn_minor, falls_back_on_wheels, opens_on_demand, runs_on_cpu;
	bool has_cpu_builds, ptx_may_fail, uses_pathfinder, needs_nvrtc, nvrtc_cubin_fallback;
	LIST_OF(framework_release_list, const struct framework_release) releases;
};

struct extension_facts {
	const char *name, *packages, *module, *after;
	const char *needs, *optional, *cuda_from;
	const char *by_hand, *driver_cuda_in;
	struct version driver_cuda;
	const char *per_cuda, *per_cuda_variable, *nearest_file, *nearest_if;
	struct strlist opens;
	bool same_cuda_major, numbered_alike, builds_modules, needs_triton;
};

LIST_OF(framework_facts_list, const struct framework_facts);

extern struct data_file frameworks_file;
struct framework_facts_list known_frameworks(void);

/* The framework that a library which extensions link belongs to, or NULL. */
const struct framework_facts *framework_with_library(const char *name);
/* The same for a symbol. */
const struct framework_facts *framework_with_symbol(const char *name);

/* The package's row, or an empty one. */
const struct extension_facts *extension_facts_of(const char *package);

/* What to install for a well-known module, as a requirement; NULL for any other. */
const char *package_with_module(const char *module);

#endif
