/* The part of list_review.h that gathers what a list's lines say of each product. */
#include "diagnose/list/list_review.h"

#include "base/path.h"

/* 12.6 for "cu126", "cuda126" or "cuda12.6", and 12 for "cuda12" or "cuda12x"; else unknown. */
static struct version cuda_in(const char *text)
{
	const char *digits = str_or(str_after(text, "cuda"), str_skip(text, "cu"));
	struct version version = version_parse(digits);

	if (version.part[0] >= 80)
		return (struct version){ { version.part[0] / 10, version.part[0] % 10 }, 2 };
	return version_first(version, 2);
}

/* "cu126" for the address of that index of the product's; else NULL. */
static const char *tag_of_index(const struct product *product, const char *address)
{
	const char *pattern = str_replace(str_or(product->index, ""), "TAG", "");
	const char *rest = *pattern ? str_after(address, str_after(pattern, "://")) : NULL;

	return rest && *rest && !str_has(rest, ".html") ? path_tidy(rest) : NULL;
}

static void take_entry(struct listed *listed, const struct requirement *entry)
{
	const struct product *product = listed->product;
	bool is_for_cpu = str_matches(entry->name, str_or(product->for_cpu, ""));

	listed->tag = str_or(entry->tag, listed->tag);
	if (entry->is_optional)
		return;
	listed->is_source |=
		entry_is_source(entry) || (!entry->build && str_eq(entry->name, product->source));
	listed->has_gpu_name |= !is_for_cpu;
	if (entry->build && (!listed->build || str_matches(entry->build, "*cuda*|*cpu*")))
		listed->build = entry->build;
	for_each (const char, word, STRLIST(entry->name, entry->tag, entry->build))
		listed->cuda = cuda_in(word).count ? cuda_in(word) : listed->cuda;
	for_each (const char, extra, entry->extras) {
		listed->has_extra |= str_matches(extra, str_or(product->extras, ""));
		listed->has_cudnn_extra |= str_eq(extra, "cudnn");
		if (!product->common || !str_starts(extra, "cuda"))
			continue;
		listed->has_gpu_name = true;
		/* The bare extra has meant CUDA 12 in every release so far. */
		listed->cuda = cuda_in(str_eq(extra, "cuda") ? "cuda12" : extra);
	}
}

/* A plugin's version counts before that of its main package, which may be a little later. */
static const char *spec_of(const struct package_listing *listing, const struct product *product)
{
	const char *own = "";
	const char *of_main_package = "";

	for_each (struct requirement, entry, listing->entries) {
		const char **spec = str_matches(entry->name, str_or(product->common, ""))
		                            ? &of_main_package
		                            : &own;

		if (str_matches(entry->name, product->names) &&
		    !(product->is_often_for_cpu && str_matches(entry->name, product->for_cpu)))
			*spec = spec_and(*spec, entry->spec);
	}
	return *own ? own : of_main_package;
}

static const char *mismatch_of(const struct package_listing *listing, const struct listed *listed)
{
	const struct product *product = listed->product;
	struct strlist variants = { 0 };

	for_each (struct requirement, entry, listing->entries) {
		if (entry->is_optional || entry->build || !str_matches(entry->name, product->names))
			continue;
		if (str_eq(entry->name, product->stub) &&
		    spec_allows(entry->spec, product->stub_version))
			return str_fmt("is asked for as %s, whose last release refuses to install",
			               entry->written);
		for_each (const struct framework_facts, facts, known_frameworks())
			if (str_matches(entry->name, str_or(facts->variants, "")))
				strlist_add_new(&variants, str_replace(entry->name, "_", "-"));
	}
	if (variants.count > 1)
		return str_fmt("is asked for as %s, which overwrite each other's files",
		               strlist_enumerate(variants));
	if (listed->has_gpu_name && !listed->build && !specs_meet(listed->spec, ""))
		return str_fmt("is asked for in ranges that exclude each other: %s", listed->spec);
	return NULL;
}

static bool asks_for(const struct package_listing *listing, const struct product *product)
{
	for_each (struct requirement, entry, listing->entries) {
		const struct product *named =
			entry->is_optional ? NULL : product_named(entry->name);

		if (named &&
		    (named == product || (!entry->build && product_leader(named) == product)))
			return true;
	}
	return false;
}

static void take_indexes(struct listed *listed, const struct package_listing *listing)
{
	if (listed->tag || listed->build)
		return;
	listed->tag = tag_of_index(listed->product, listing->index);
	for_each (const char, address, listing->extra_indexes)
		if (!listed->tag && (listed->tag = tag_of_index(listed->product, address)))
			listed->tag_is_offered = true;
	if (listed->tag && !listed->tag_is_offered)
		listed->cuda = cuda_in(listed->tag);
}

struct listed_list listed_products(const struct package_listing *listing)
{
	struct listed_list all = { 0 };

	for_each (const struct product, product, products()) {
		if (!asks_for(listing, product))
			continue;

		struct listed *listed = MAKE(struct listed, product, spec_of(listing, product),
		                             .has_gpu_name = !product->for_cpu || product->index);

		for_each (struct requirement, entry, listing->entries)
			if (str_matches(entry->name, product->names))
				take_entry(listed, entry);
		take_indexes(listed, listing);
		listed->mismatch = mismatch_of(listing, listed);
		list_add(&all, listed);
	}
	return all;
}

struct version listed_version(const struct package_listing *listing, const char *names)
{
	for_each (struct requirement, entry, listing->entries)
		if (str_matches(entry->name, names) && str_starts(entry->spec, "=="))
			return version_parse(entry->spec + 2);
	return (struct version){ 0 };
}
