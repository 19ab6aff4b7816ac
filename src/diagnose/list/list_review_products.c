/* The part of list_review.h that gathers what a list's lines say of each product. */
#include "diagnose/list/list_review.h"

struct version cuda_stated_in(const char *text)
{
	struct version version = { 0 };

	for (const char *rest = text; !version.count && (rest = str_after(rest, "cu"));)
		version = version_parse(str_or(str_skip(rest, "da"), rest));
	if (version.part[0] >= 80)
		return (struct version){ { version.part[0] / 10, version.part[0] % 10 }, 2 };
	return version_first(version, 2);
}

static void take_entry(struct listed *listed, const struct requirement *entry)
{
	const struct product *product = listed->product;
	bool is_for_cpu = str_matches(entry->name, str_or(product->for_cpu, ""));

	listed->tag = str_or(entry->tag, listed->tag);
	if (entry->is_optional)
		return;
	if (!is_for_cpu || !product->is_often_for_cpu)
		list_add(&listed->entries, (struct requirement *)entry);
	listed->is_source |=
		entry_is_source(entry) || (!entry->build && str_eq(entry->name, product->source));
	listed->has_gpu_name |=
		!is_for_cpu || (entry->build && (str_has(entry->build, "cuda") ||
	                                         (product->common && !spec_pin(entry->spec))));
	if (entry->build && (!listed->build || str_matches(entry->build, "*cuda*|*cpu*")))
		listed->build = entry->build;
	for_each (const char, word, STRLIST(entry->name, entry->tag, entry->build))
		listed->cuda = cuda_stated_in(word).count ? cuda_stated_in(word) : listed->cuda;
	for_each (const char, extra, entry->extras) {
		listed->has_extra |= str_matches(extra, str_or(product->extras, ""));
		listed->has_cudnn_extra |= str_eq(extra, "cudnn");
		if (!product->common || !str_starts(extra, "cuda"))
			continue;
		listed->has_gpu_name = true;
		/* The bare extra has meant CUDA 12 in every release so far. */
		listed->cuda = cuda_stated_in(str_eq(extra, "cuda") ? "cuda12" : extra);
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

static const char *pin_in(const char *spec)
{
	for_each (const char, term, strlist_split(strchr(spec, '|') ? NULL : spec, ","))
		if (spec_pin(term))
			return spec_pin(term);
	return NULL;
}

static const char *mismatch_of(const struct package_listing *listing, const struct listed *listed,
                               const char *spec)
{
	const struct product *product = listed->product;
	struct strlist variants = { 0 };

	for_each (struct requirement, entry, listing->entries) {
		if (entry->is_optional || entry->build || !str_matches(entry->name, product->names))
			continue;
		if (str_eq(entry->name, product->stub) && !product->stub_version)
			return str_fmt("is asked for as %s, but its name on PyPI is %s",
			               entry->written, product_key(product));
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
	if (listed->has_gpu_name && !listed->build && !specs_meet(spec, ""))
		return str_fmt("is asked for in ranges that exclude each other: %s", spec);
	return NULL;
}

static bool asks_for(const struct package_listing *listing, const struct product *product)
{
	for_each (struct requirement, entry, listing->entries) {
		const struct product *named =
			entry->is_optional ? NULL : product_named(entry->name);

		if (named && (named == product || (!entry->build && !listing->is_complete &&
		                                   product_leader(named) == product)))
			return true;
	}
	return false;
}

/*
 * Without a resolver, the indexes tell which build a pin gets: one with a tag beats PyPI's. Where
 * they offer several kinds, or a page has all of them, only the installer can tell.
 */
static void take_indexes(struct listed *listed, const struct package_listing *listing)
{
	const struct index_settings *indexes = &listing->indexes;
	const char *own = listed->entries.count ? listed->entries.items[0]->origin.index : NULL;
	struct strlist addresses = STRLIST(str_or(own, indexes->main));
	struct strlist tags = STRLIST(own || listing->is_complete ? NULL : indexes->torch_backend);

	if (!own && !listing->is_complete) {
		strlist_add_all(&addresses, indexes->extra);
		strlist_add_all(&addresses, indexes->links);
	} else if (!own) {
		return;
	}
	for_each (const char, address, tags.count ? (struct strlist){ 0 } : addresses) {
		strlist_add_new(&tags, index_tag(address));
		listed->tag_is_unknown |=
			!index_tag(address) &&
			str_matches(address, "*/torch_*.html|*download.pytorch.org/*");
	}
	listed->tag_is_unknown |= tags.count > 1 || strlist_has(tags, "auto");
	listed->tag = listed->tag_is_unknown ? NULL : strlist_first(tags);
	listed->tag_is_offered = listed->tag && !own && !indexes->torch_backend &&
	                         !index_tag(indexes->main) && indexes->rules != RULES_OF_UV;
	if (!listed->tag_is_offered)
		listed->cuda = cuda_stated_in(listed->tag);
}

struct listed_list listed_products(const struct package_listing *listing)
{
	struct package_listing relevant = *listing;
	struct listed_list all = { 0 };

	relevant.entries = (struct requirement_list){ 0 };
	for_each (struct requirement, entry, listing->entries)
		if (product_named(entry->name) ||
		    (entry->build && product_with_code_in(entry->name)))
			list_add(&relevant.entries, entry);
	for_each (const struct product, product, products()) {
		if (!asks_for(&relevant, product))
			continue;

		const char *spec = spec_of(&relevant, product);
		struct listed *listed = MAKE(struct listed, product, pin_in(spec),
		                             .has_gpu_name = !product->for_cpu);

		for_each (struct requirement, entry, relevant.entries)
			if (str_matches(entry->name, product->names) ||
			    product_with_code_in(entry->name) == product)
				take_entry(listed, entry);
		if (!listed->version && !listed->has_gpu_name)
			listed->version = pin_in(str_or(
				requirements_spec(relevant.entries, product_key(product)), ""));
		listed->has_gpu_name |= product->index && !listed->entries.count;
		if (product->index && !listed->tag && !listed->build)
			take_indexes(listed, listing);
		listed->mismatch = mismatch_of(&relevant, listed, spec);
		list_add(&all, listed);
	}
	return all;
}

struct version listed_version(const struct package_listing *listing, const char *names)
{
	for_each (struct requirement, entry, listing->entries)
		if (str_starts(entry->spec, "==") && str_matches(entry->name, names))
			return version_parse(entry->spec + 2);
	return (struct version){ 0 };
}
