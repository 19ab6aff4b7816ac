#include "packages/revision.h"

#include "base/pool.h"

static struct strlist addresses_in(const struct package_listing *listing)
{
	struct strlist addresses = { 0 };

	for_each (struct requirement, entry, listing->entries)
		strlist_add(&addresses, entry->build ? NULL : entry->origin.index);
	strlist_add(&addresses, listing->indexes.main);
	strlist_add_all(&addresses, listing->indexes.extra);
	strlist_add_all(&addresses, listing->indexes.later);
	strlist_add_all(&addresses, listing->indexes.links);
	return addresses;
}

const char *listing_tagged_index(const struct package_listing *listing)
{
	for_each (const char, address, addresses_in(listing))
		if (index_tag(address))
			return address;
	return NULL;
}

static const char *revised_address(const struct revision *revision, const char *address)
{
	return revision->changes_index && index_tag(address) ? revision->index : address;
}

static struct strlist revised_addresses(const struct revision *revision, struct strlist addresses)
{
	struct strlist revised = { 0 };

	for_each (const char, address, addresses)
		strlist_add_new(&revised, revised_address(revision, address));
	return revised;
}

static void revise_sources(const struct revision *revision, struct package_listing *listing)
{
	struct index_settings *indexes = &listing->indexes;
	struct strlist channels = STRLIST(revision->channel);

	indexes->main = revised_address(revision, indexes->main);
	indexes->extra = revised_addresses(revision, indexes->extra);
	indexes->later = revised_addresses(revision, indexes->later);
	indexes->links = revised_addresses(revision, indexes->links);
	indexes->torch_backend = revision->changes_index ? NULL : indexes->torch_backend;
	strlist_add_all(&channels, listing->channels);
	listing->channels = channels;
	listing->conda_cuda = str_or(revision->conda_cuda, listing->conda_cuda);
}

static struct requirement_list revised_entries(const struct revision *revision,
                                               struct requirement_list entries)
{
	struct requirement_list revised = { 0 };

	for_each (struct requirement, entry, entries) {
		struct requirement *copy = COPY(entry);

		for_each (struct amendment, amendment, revision->amendments)
			if (str_eq(amendment->old, entry->name))
				copy = amendment->ask ? COPY(amendment->ask) : NULL;
		if (!copy)
			continue;
		copy->is_optional = entry->is_optional;
		copy->origin.index =
			revised_address(revision, str_or(copy->origin.index,
		                                         copy->build ? NULL : entry->origin.index));
		list_add(&revised, copy);
	}
	return revised;
}

struct package_listing *revision_apply(const struct revision *revision,
                                       const struct package_listing *listing)
{
	struct package_listing *revised = COPY(listing);

	revised->is_complete = false;
	revised->entries = revised_entries(revision, listing->entries);
	revised->overrides = revised_entries(revision, listing->overrides);
	for_each (struct amendment, amendment, revision->amendments)
		if (amendment->ask && !amendment->old)
			list_add(&revised->entries, amendment->ask);
	revise_sources(revision, revised);
	return revised;
}

struct strlist revision_asks(const struct revision *revision)
{
	struct strlist asks = { 0 };

	for_each (struct amendment, amendment, revision->amendments)
		strlist_add_new(&asks, amendment->ask ? entry_text(amendment->ask) : NULL);
	return asks;
}

struct strlist revision_removals(const struct revision *revision)
{
	struct strlist names = { 0 };

	for_each (struct amendment, amendment, revision->amendments)
		if (amendment->old &&
		    !(amendment->ask && str_eq(amendment->ask->name, amendment->old)))
			list_add(&names, str_replace(amendment->old, "_", "-"));
	return names;
}
