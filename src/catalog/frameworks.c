#include "catalog/frameworks.h"

#include "base/path.h"

struct module_row {
	const char *module, *package;
};

struct framework_tables {
	struct framework_facts_list frameworks;
	LIST_OF(extension_facts_list, const struct extension_facts) extensions;
	LIST_OF(module_row_list, const struct module_row) modules;
};

static const struct column release_columns[] = {
	SPEC_COLUMN(framework_release, version),
	COLUMN(framework_release, cuda),
	COLUMN(framework_release, cudnn),
	{ 0 },
};

static const struct column framework_columns[] = {
	COLUMN(framework_facts, name),
	COLUMN(framework_facts, module),
	COLUMN(framework_facts, packages),
	COLUMN(framework_facts, provides),
	COLUMN(framework_facts, symbols),
	COLUMN(framework_facts, tells_abi),
	COLUMN(framework_facts, global_libraries),
	COLUMN(framework_facts, conda_parts),
	COLUMN(framework_facts, also_imports),
	COLUMN(framework_facts, has_jit),
	COLUMN(framework_facts, modules),
	COLUMN(framework_facts, arch_variable),
	COLUMN(framework_facts, extensions_need),
	COLUMN(framework_facts, uses_pathfinder),
	COLUMN(framework_facts, variants),
	COLUMN(framework_facts, companions),
	COLUMN(framework_facts, has_cpu_builds),
	COLUMN(framework_facts, info),
	COLUMN(framework_facts, cuda_key),
	COLUMN(framework_facts, cudnn_key),
	COLUMN(framework_facts, cuda_build_if),
	COLUMN(framework_facts, wheels_file),
	COLUMN(framework_facts, wheels_first_if),
	COLUMN(framework_facts, libraries),
	COLUMN(framework_facts, opens),
	COLUMN(framework_facts, opens_later),
	COLUMN(framework_facts, preloads),
	COLUMN(framework_facts, preloader),
	COLUMN(framework_facts, later_libraries),
	COLUMN(framework_facts, partners),
	COLUMN(framework_facts, partners_from),
	COLUMN(framework_facts, cpu_package),
	COLUMN(framework_facts, conda_package),
	SPEC_COLUMN(framework_facts, nvrtc_ptx_fallback),
	COLUMN(framework_facts, nvrtc_cubin_fallback),
	COLUMN(framework_facts, needs_nvrtc),
	COLUMN(framework_facts, ptx_may_fail),
	COLUMN(framework_facts, cuda_in_name),
	COLUMN(framework_facts, checks_cudnn_minor),
	COLUMN(framework_facts, falls_back_on_wheels),
	COLUMN(framework_facts, opens_on_demand),
	COLUMN(framework_facts, runs_on_cpu),
	ROWS_COLUMN(framework_facts, releases, release_columns),
	{ 0 },
};

static const struct column extension_columns[] = {
	COLUMN(extension_facts, name),           COLUMN(extension_facts, packages),
	COLUMN(extension_facts, module),         COLUMN(extension_facts, after),
	COLUMN(extension_facts, needs),          COLUMN(extension_facts, optional),
	COLUMN(extension_facts, cuda_from),      COLUMN(extension_facts, by_hand),
	COLUMN(extension_facts, driver_cuda),    COLUMN(extension_facts, driver_cuda_in),
	COLUMN(extension_facts, per_cuda),       COLUMN(extension_facts, per_cuda_variable),
	COLUMN(extension_facts, nearest_file),   COLUMN(extension_facts, nearest_if),
	COLUMN(extension_facts, opens),          COLUMN(extension_facts, same_cuda_major),
	COLUMN(extension_facts, numbered_alike), COLUMN(extension_facts, builds_modules),
	COLUMN(extension_facts, needs_triton),   { 0 },
};

static const struct column module_columns[] = {
	COLUMN(module_row, module),
	COLUMN(module_row, package),
	{ 0 },
};

static const struct column tables[] = {
	ROWS_COLUMN(framework_tables, frameworks, framework_columns),
	ROWS_COLUMN(framework_tables, extensions, extension_columns),
	ROWS_COLUMN(framework_tables, modules, module_columns),
	{ 0 },
};

struct data_file frameworks_file = { "data/python.cfg", tables, sizeof(struct framework_tables),
	                             NULL };

struct framework_facts_list known_frameworks(void)
{
	return ((const struct framework_tables *)data_load(&frameworks_file))->frameworks;
}

const struct framework_facts *framework_with_library(const char *name)
{
	for_each (const struct framework_facts, facts, known_frameworks())
		if (facts->provides && str_matches(path_name(name), facts->provides))
			return facts;
	return NULL;
}

const struct framework_facts *framework_with_symbol(const char *name)
{
	for_each (const struct framework_facts, facts, known_frameworks())
		if (facts->symbols && str_matches(name, facts->symbols))
			return facts;
	return NULL;
}

const struct extension_facts *extension_facts_of(const char *package)
{
	static const struct extension_facts unlisted;
	const struct framework_tables *all = data_load(&frameworks_file);

	for_each (const struct extension_facts, facts, all->extensions)
		if (str_matches(package, facts->packages))
			return facts;
	return &unlisted;
}

const char *package_with_module(const char *module)
{
	const struct framework_tables *all = data_load(&frameworks_file);

	for_each (const struct module_row, row, all->modules)
		if (str_matches(module, row->module))
			return row->package;
	return NULL;
}
