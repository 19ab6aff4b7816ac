#include "catalog/products.h"

#include "base/asset.h"
#include "base/map.h"
#include "base/pool.h"

#define RELEASES "data/releases.txt"

struct product_tables {
	struct product_list products;
	const char *shared, *unjudged;
	const char *parts;
	struct strlist numbered, gpu_extras, pinning_torch;
	LIST_OF(source_package_list, const struct source_package) sources;
};

static const struct column limit_columns[] = {
	SPEC_COLUMN(product_limit, version),
	COLUMN(product_limit, needs),
	COLUMN(product_limit, avoid),
	{ 0 },
};

static const struct column variant_columns[] = {
	SPEC_COLUMN(variant, version),
	COLUMN(variant, processor),
	COLUMN(variant, cuda),
	COLUMN(variant, cudnn),
	COLUMN(variant, cubin),
	COLUMN(variant, ptx),
	{ 0 },
};

static const struct column product_columns[] = {
	COLUMN(product, name),
	COLUMN(product, names),
	COLUMN(product, projects),
	COLUMN(product, install),
	COLUMN(product, extras),
	COLUMN(product, for_cpu),
	COLUMN(product, common),
	COLUMN(product, is_often_for_cpu),
	COLUMN(product, leader),
	COLUMN(product, stub),
	COLUMN(product, source),
	COLUMN(product, needs_nvrtc),
	COLUMN(product, stub_version),
	COLUMN(product, index),
	SPEC_COLUMN(product, blind),
	SPEC_COLUMN(product, cxx11_abi),
	SPEC_COLUMN(product, old_abi),
	COLUMN(product, conda),
	COLUMN(product, conda_build),
	COLUMN(product, conda_with),
	COLUMN(product, conda_code),
	COLUMN(product, libraries),
	ROWS_COLUMN(product, limits, limit_columns),
	ROWS_COLUMN(product, variants, variant_columns),
	{ 0 },
};

static const struct column release_columns[] = {
	COLUMN(release, project),     COLUMN(release, version),
	COLUMN(release, processor),   SPEC_COLUMN(release, python),
	COLUMN(release, glibc),       COLUMN(release, source),
	COLUMN(release, cuda),        COLUMN(release, cudnn),
	COLUMN(release, cubin),       COLUMN(release, ptx),
	COLUMN(release, cubin_needs), COLUMN(release, ptx_needs),
	COLUMN(release, needs),       { 0 },
};

static const struct column source_columns[] = {
	COLUMN(source_package, names),
	COLUMN(source_package, needs),
	COLUMN(source_package, cuda_option),
	COLUMN(source_package, lowest_sm),
	COLUMN(source_package, downloads),
	COLUMN(source_package, compiles_later),
	{ 0 },
};

static const struct column products_columns[] = {
	ROWS_COLUMN(product_tables, products, product_columns),
	COLUMN(product_tables, shared),
	COLUMN(product_tables, unjudged),
	COLUMN(product_tables, numbered),
	COLUMN(product_tables, pinning_torch),
	COLUMN(product_tables, parts),
	COLUMN(product_tables, gpu_extras),
	ROWS_COLUMN(product_tables, sources, source_columns),
	{ 0 },
};

struct data_file products_file = { "data/products.cfg", products_columns,
	                           sizeof(struct product_tables), NULL };

static const struct product_tables *product_tables(void)
{
	return data_load(&products_file);
}

struct product_list products(void)
{
	return product_tables()->products;
}

const struct product *product_named(const char *name)
{
	for_each (const struct product, product, products())
		if (str_matches(name, product->names))
			return product;
	return NULL;
}

bool has_product(struct product_list list, const struct product *product)
{
	for_each (const struct product, other, list)
		if (other == product)
			return true;
	return false;
}

const char *product_key(const struct product *product)
{
	return str_until(product->names, "|");
}

bool is_shared_package(const char *name)
{
	return str_starts(name, "nvidia_") || str_matches(name, product_tables()->shared);
}

bool is_framework_part(const char *name)
{
	return str_matches(name, product_tables()->parts);
}

struct strlist packages_pinning_torch(void)
{
	return product_tables()->pinning_torch;
}

struct strlist packages_numbered_as_cuda(void)
{
	return product_tables()->numbered;
}

struct strlist gpu_extras(int cuda_major)
{
	struct strlist extras = { 0 };

	for_each (const char, extra, product_tables()->gpu_extras)
		list_add(&extras, str_replace(extra, "X", str_fmt("%d", cuda_major)));
	return extras;
}

const struct product *product_with_code_in(const char *name)
{
	for_each (const struct product, product, products())
		if (product->conda_code && str_matches(name, product->conda_code))
			return product;
	return NULL;
}

const struct source_package *source_package_named(const char *name)
{
	for_each (const struct source_package, source, product_tables()->sources)
		if (str_matches(name, source->names))
			return source;
	return NULL;
}

bool is_unjudged_gpu_package(const char *name)
{
	return str_matches(name, product_tables()->unjudged) && !str_starts(name, "nvidia_") &&
	       !product_named(name);
}

const struct product *product_leader(const struct product *product)
{
	return product->leader ? product_named(product->leader) : NULL;
}

static const struct release *read_release(char *line)
{
	struct release *release = NEW(struct release);
	struct error error;

	if (!table_read_words(line, release_columns, release, &error)) {
		fprintf(stderr, "cudacfg: bug: " RELEASES " %s\n", error.message);
		abort();
	}
	return release;
}

/* The table is long and a run needs little of it, so only the rows that are asked for are read. */
static struct release_list read_releases(const char *projects, const char *processor)
{
	size_t stem = strcspn(projects, "*");
	struct release_list found = { 0 };

	for (const char *line = asset_text(RELEASES); *line; line = strchr(line, '\n') + 1) {
		if (strncmp(line, projects, stem) != 0)
			continue;

		const char *project = str_until(line, " ");
		const char *third = strchr(line + strlen(project) + 1, ' ') + 1;

		if (str_starts(third, processor) && str_matches(project, projects))
			list_add(&found, read_release(str_until(line, "\n")));
	}
	return found;
}

struct release_list releases_of(const char *projects, const char *processor)
{
	struct map *known = pool_memory("releases", sizeof(struct map));
	const char *key = str_fmt("%s %s", projects, processor);
	struct release_list *list = map_get(known, key);

	if (!list) {
		map_put(known, key, list = NEW(struct release_list));
		*list = read_releases(projects, processor);
	}
	return *list;
}

const char *releases_date(void)
{
	const char *date = str_after(asset_text(RELEASES), "\ndate ");

	return str_until(date, "\n");
}

struct strlist product_keys(void)
{
	struct strlist keys = { 0 };

	for_each (const struct product, product, products())
		list_add(&keys, product_key(product));
	return keys;
}
