#include "catalog/cuda.h"

static const struct column release_columns[] = {
	COLUMN(cuda_release, cuda),
	COLUMN(cuda_release, ptx),
	COLUMN(cuda_release, driver),
	COLUMN(cuda_release, gcc),
	COLUMN(cuda_release, clang),
	COLUMN(cuda_release, doubtful),
	{ 0 },
};

static const struct column driver_columns[] = {
	SPEC_COLUMN(oldest_driver, cuda),
	COLUMN(oldest_driver, driver),
	{ 0 },
};

static const struct column arch_columns[] = {
	COLUMN(known_arch, sm),         SPEC_COLUMN(known_arch, cuda),   SPEC_COLUMN(known_arch, a),
	SPEC_COLUMN(known_arch, f),     COLUMN(known_arch, last_driver), COLUMN(known_arch, tegra),
	SPEC_COLUMN(known_arch, joins), COLUMN(known_arch, renamed),     { 0 },
};

static const struct column format_columns[] = {
	SPEC_COLUMN(cubin_format, format),
	COLUMN(cubin_format, from_sm),
	COLUMN(cubin_format, cuda),
	{ 0 },
};

static const struct column clash_columns[] = {
	SPEC_COLUMN(host_clash, cuda),     SPEC_COLUMN(host_clash, glibc),
	SPEC_COLUMN(host_clash, gcc),      COLUMN(host_clash, processor),
	COLUMN(host_clash, patched),       COLUMN(host_clash, symptom),
	SPEC_COLUMN(host_clash, cure),     COLUMN(host_clash, safe_gcc),
	COLUMN(host_clash, force_inlines), { 0 },
};

static const struct column tool_columns[] = {
	COLUMN(build_tool, name),
	COLUMN(build_tool, order),
	{ 0 },
};

static const struct column package_columns[] = {
	SPEC_COLUMN(build_packages, cuda),
	COLUMN(build_packages, conda),
	COLUMN(build_packages, wheels),
	COLUMN(build_packages, wheels_have_nvcc),
	{ 0 },
};

static const struct column tables[] = {
	ROWS_COLUMN(cuda_tables, toolkits, release_columns),
	ROWS_COLUMN(cuda_tables, oldest_drivers, driver_columns),
	COLUMN(cuda_tables, zstd_from),
	ROWS_COLUMN(cuda_tables, cubin_formats, format_columns),
	ROWS_COLUMN(cuda_tables, arches, arch_columns),
	COLUMN(cuda_tables, project_arches),
	COLUMN(cuda_tables, default_arches),
	ROWS_COLUMN(cuda_tables, host_clashes, clash_columns),
	ROWS_COLUMN(cuda_tables, build_tools, tool_columns),
	ROWS_COLUMN(cuda_tables, build_packages, package_columns),
	{ 0 },
};

struct data_file cuda_file = { "data/cuda.cfg", tables, sizeof(struct cuda_tables), NULL };

const struct cuda_tables *cuda_tables(void)
{
	return data_load(&cuda_file);
}

const struct cuda_release *cuda_release_of(struct version cuda)
{
	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (version_agrees(release->cuda, cuda, 2))
			return release;
	return NULL;
}

int release_branch(const struct cuda_release *release)
{
	return version_parse(release->driver).part[0];
}

const struct cuda_release *cuda_newest_release(void)
{
	return cuda_tables()->toolkits.items[cuda_tables()->toolkits.count - 1];
}

bool cuda_is_known(struct version cuda)
{
	return cuda.count &&
	       version_compare(version_first(cuda, 2), cuda_newest_release()->cuda) <= 0;
}

struct version cuda_newest_matching(const char *spec)
{
	struct cuda_release_list toolkits = cuda_tables()->toolkits;

	/* A row without a compiler limit stands for a driver that had no toolkit. */
	for (size_t i = toolkits.count; i-- > 0;)
		if (toolkits.items[i]->gcc &&
		    version_matches(toolkits.items[i]->cuda, str_or(spec, "*")))
			return toolkits.items[i]->cuda;
	return (struct version){ 0 };
}

struct build_packages cuda_build_packages(struct version cuda)
{
	for_each (const struct build_packages, row, cuda_tables()->build_packages)
		if (version_matches(cuda, row->cuda))
			return *row;
	return (struct build_packages){ 0 };
}

const char *driver_needed_by(struct version cuda)
{
	for_each (const struct oldest_driver, row, cuda_tables()->oldest_drivers)
		if (version_matches(cuda, row->cuda))
			return row->driver;
	return cuda_release_of(cuda) ? cuda_release_of(cuda)->driver : NULL;
}

struct version cuda_supported_by(const char *driver)
{
	struct version newest = { 0 };

	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (release_branch(release) <= version_parse(driver).part[0])
			newest = release->cuda;
	return newest;
}
