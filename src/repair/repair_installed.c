/* The part of repair.h that reads an environment as a listing. */
#include "repair/repair.h"

#include "base/pool.h"
#include "remedy/extension_steps.h"
#include "scan/python/metadata.h"

/* No fix should break a pin such as that of transformers[torch], if it holds now. */
static bool is_kept_extra(const struct python *python, const struct requirement *need)
{
	const struct package *installed = !need->build && requirement_is_binding(need)
	                                          ? package_named(python->packages, need->name)
	                                          : NULL;

	return installed && requirement_allows(need, installed->version);
}

static struct requirement_list needs_of(const struct inventory *inventory,
                                        const struct python *python, const struct package *package)
{
	struct requirement_list needs = { 0 };

	for_each (struct requirement, need, package_requirements(inventory, python, package))
		if (!need->is_optional || is_kept_extra(python, need))
			list_add(&needs, need);
	return needs;
}

static struct requirement *entry_of(const struct inventory *inventory, const struct python *python,
                                    const struct package *package)
{
	struct requirement *entry = entry_pinned(package_name(package), package->version);
	const struct product *product = product_named(package->name);

	if (!entry)
		return NULL;
	entry->origin.index = build_index(
		&(struct build){ .product = product, .tag = product ? entry->tag : NULL });
	for_each (struct requirement, need, needs_of(inventory, python, package)) {
		list_add(&entry->origin.depends, need->name);
		if (need->is_optional)
			strlist_add_new(&entry->extras, need->name);
	}
	return entry;
}

struct package_listing *installed_listing(const struct inventory *inventory,
                                          const struct python *python)
{
	struct package_listing *listing = MAKE(
		struct package_listing, inventory->machine, marker_values_of(inventory, python),
		inventory->target->glibc, .file = python->prefix, .is_complete = true);
	struct map by_name = { 0 };

	listing->markers.processor = inventory->target->processor;
	indexes_add_users(&listing->indexes, inventory->machine);
	for_each (struct package, package, python->packages) {
		struct requirement *entry = map_get(&by_name, package->name)
		                                    ? NULL
		                                    : entry_of(inventory, python, package);

		if (!entry)
			continue;
		map_put(&by_name, package->name, entry);
		list_add(&listing->entries, entry);
	}
	for_each (struct package, package, python->packages) {
		for_each (struct requirement, need, needs_of(inventory, python, package)) {
			struct requirement *entry = map_get(&by_name, need->name);

			if (entry && *need->spec)
				list_add(&entry->origin.claims, MAKE(struct claim, package->name,
				                                     package->version, need->spec));
		}
	}
	return listing;
}

bool has_newer_release(struct resolver *resolver, const struct inventory *inventory,
                       const struct package *package)
{
	const struct package_listing *listing = installed_listing(inventory, inventory->python);
	struct requirement *entry = entry_pinned(package_name(package), package->version);
	struct requirement_list alone = { 0 };

	if (!entry || !is_wheel_from_index(inventory->machine, package) ||
	    resolver_offline(resolver))
		return false;
	list_add(&alone, entry);
	if (resolver_lacks(resolver, listing, alone).count)
		return false;

	const char *newest = strlist_first(resolver_releases(resolver, listing, entry));

	entry->spec = str_fmt(">%s", package->version);
	return newest && spec_allows(entry->spec, newest) &&
	       !resolver_needs_later_python(resolver, listing, entry, listing->markers.python);
}
