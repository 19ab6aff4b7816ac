/* The part of search.h that gives the resolver the list with some of its ranges loosened. */
#include "repair/search.h"

#include "base/pool.h"

enum {
	MAX_SINGLE_TRIES = 5
};

enum looseness {
	LOOSEN_FAULTS,  /* only the ranges of frameworks, of their parts, and of packages with a
	                   bound */
	LOOSEN_ONE_WAY, /* every package may move in the direction of the cure */
	LOOSEN_ALL,     /* or in either direction, although the resolver keeps what it can */
};

/* A product such as JAX consists of several packages. Only an extra stands for all of them. */
static const struct requirement *word_for_product(const struct search *search, const char *name)
{
	const struct product *product = product_named(name);

	for_each (struct requirement, word, search->proposal.words)
		if (!word->is_optional && product && product_named(word->name) == product &&
		    (!product->common || word->extras.count || word->build ||
		     str_eq(word->name, name)))
			return word;
	return NULL;
}

static bool is_brought(const struct search *search, const struct requirement *part)
{
	for_each (const struct build, pick, search->request->start->picks)
		for_each (struct requirement, need, pick->needs)
			if (str_eq(need->name, part->name) ||
			    wheels_overlap(need->name, part->name) ||
			    (!search->baseline && pick->product->index))
				return true;
	for_each (struct requirement, entry,
	          search->baseline ? search->baseline->entries : (struct requirement_list){ 0 })
		if (strlist_has(entry->origin.depends, part->name))
			return true;
	return false;
}

bool search_may_drop(const struct search *search, const struct requirement *entry)
{
	if (search_word(search, entry->name))
		return false;
	if (word_for_product(search, entry->name))
		return true;
	if (!is_framework_part(entry->name))
		return false;
	if (entry->build)
		return search_word(search, "cuda_version");
	return is_brought(search, entry) ||
	       (search->request->start->picks.count + search->request->start->pending.count &&
	        str_eq(exclusions_spec(search->exclusions, entry->name), NO_VERSION));
}

struct strlist search_kept_extras(const struct search *search, const struct requirement *entry)
{
	const struct product *product =
		word_for_product(search, entry->name) ? product_named(entry->name) : NULL;
	struct strlist kept = { 0 };

	for_each (const char, extra, entry->extras)
		if (!product || !product->install ||
		    !(str_matches(extra, product->extras) || str_starts(extra, "cuda")))
			list_add(&kept, extra);
	return kept;
}

static const struct requirement *present_release(const struct search *search,
                                                 const struct requirement *entry)
{
	const char *name = str_or(map_get(&search->old_names, entry->name), entry->name);
	const struct requirement *release =
		search->baseline ? listing_entry(search->baseline, name) : NULL;

	return release ? release : entry;
}

static bool is_loosened(const struct search *search, const struct requirement *entry,
                        enum looseness looseness)
{
	const struct requirement *word = search_word(search, entry->name);
	const struct requirement *present = present_release(search, entry);

	if (map_get(&search->bounds, entry->name) || (word && !specs_meet(word->spec, entry->spec)))
		return true;
	if (entry->build)
		return !str_eq(entry->name, "python") &&
		       looseness >= (product_named(entry->name) ? LOOSEN_ONE_WAY : LOOSEN_ALL);
	if (entry->url || (entry_is_source(present) &&
	                   (!present->origin.states_depends || source_package_named(entry->name))))
		return word && product_named(entry->name);
	return (looseness > LOOSEN_FAULTS && !strlist_has(search->kept, entry->name)) ||
	       product_named(entry->name) ||
	       (is_framework_part(entry->name) &&
	        !specs_meet(exclusions_spec(search->exclusions, entry->name), entry->spec));
}

/* Going forward, uv is told to take the earliest release of what the list names. */
static bool takes_earliest(const struct search *search, enum looseness looseness)
{
	return search->lean == LEAN_LATER && search->baseline && looseness != LOOSEN_ALL &&
	       (looseness == LOOSEN_ONE_WAY || !search->proposal.is_firm);
}

static struct requirement *loosened(const struct search *search, const struct requirement *entry,
                                    enum looseness looseness)
{
	struct requirement *copy = COPY(entry);
	const char *present = spec_pin(present_release(search, entry)->spec);
	bool is_steered = map_get(&search->bounds, entry->name) ||
	                  (search->proposal.is_firm && search_word(search, entry->name));
	bool leans = present && !is_steered && looseness != LOOSEN_ALL;

	copy->extras = search_kept_extras(search, entry);
	if (entry->build && search_word(search, entry->name)) {
		copy->build = "";
		copy->origin.index = NULL;
	}
	if (is_loosened(search, entry, looseness)) {
		copy->spec = leans && search->lean == LEAN_EARLIER && *entry->spec
		                     ? str_fmt("<=%s", present)
		                     : "";
		copy->build = entry->build ? "" : NULL;
		copy->url = NULL;
		copy->origin.is_source = false;
		copy->origin.index =
			copy->origin.index || !entry->tag || search->proposal.sources.changes_index
				? copy->origin.index
				: listing_tagged_index(search->whole);
		copy->tag = NULL;
	}
	if (leans && takes_earliest(search, looseness) && !copy->url && !entry->build)
		copy->spec = spec_and(copy->spec, str_fmt(">=%s", present));
	return copy;
}

/* conda's solver wants one spec for a name, and has no constraints. */
static void add_merged(struct requirement_list *entries, struct requirement *added)
{
	for_each (struct requirement, entry, *entries) {
		if (!entry->build || !str_eq(entry->name, added->name))
			continue;
		entry->spec = spec_and(entry->spec, added->spec);
		entry->build = added->build && *added->build ? added->build : entry->build;
		return;
	}
	list_add(entries, added);
}

/*
 * A framework must stay, or uv would solve a conflict by going back to releases from before its
 * use. Only a package that has to move for its own sake may leave behind one that the list does not
 * name.
 */
static bool may_go(const struct search *search, const struct requirement *word)
{
	const struct product *product = product_named(word->name);

	if (!product || word->extras.count || word->tag || word->build)
		return false;
	if (word->is_optional &&
	    (product->leader ||
	     !listing_entry(search->baseline ? search->baseline : search->whole, word->name)))
		return true;
	for_each (struct requirement, entry, search->entries)
		if (!entry->is_optional && product_named(entry->name) == product)
			return word->is_optional;
	return product->leader || search->bounds.count || search->old_names.count;
}

static void add_steering(const struct search *search, struct package_listing *trial)
{
	bool has_index = listing_tagged_index(trial) || search->proposal.sources.index;

	for_each (struct requirement, word, search->proposal.words) {
		struct requirement *copy = COPY(word);

		if (!search->proposal.is_firm && !word->build) {
			copy->spec = "";
			copy->tag = NULL;
		}
		copy->is_optional = may_go(search, word);
		if (search->proposal.is_firm || word->is_optional ||
		    search_word(search, word->name))
			add_merged(&trial->entries, copy);
	}
	for_each (struct requirement, fixed, search->request->fixed)
		list_add(&trial->entries, fixed);
	for_each (struct exclusion, exclusion, search->exclusions) {
		const struct product *product = product_named(exclusion->name);
		struct requirement *limit = MAKE(struct requirement, exclusion->name,
		                                 exclusion->spec, .is_optional = true);

		if (map_get(&search->bounds, exclusion->name))
			add_merged(&trial->entries, limit);
		else if (!product || !product->index || !has_index)
			list_add(&trial->entries, limit);
	}
}

static struct package_listing *trial_of(const struct search *search, enum looseness looseness)
{
	struct package_listing trial = *search->whole;

	trial.entries = trial.overrides = (struct requirement_list){ 0 };
	for_each (struct requirement, entry, search->entries)
		if (!search_may_drop(search, entry))
			list_add(&trial.entries, loosened(search, entry, looseness));
	for_each (struct requirement, entry, search->whole->overrides) {
		const struct requirement *word = search_word(search, entry->name);

		if (word && search->proposal.is_firm)
			list_add(&trial.overrides, COPY(word));
		else if (!word && !is_loosened(search, entry, LOOSEN_FAULTS))
			list_add(&trial.overrides, entry);
	}
	if (takes_earliest(search, looseness))
		trial.indexes.resolution = "lowest-direct";

	struct package_listing *revised = revision_apply(&search->proposal.sources, &trial);

	add_steering(search, revised);
	return revised;
}

/*
 * The lock's releases, those of the entries that name versions, and those at the bounds. Where
 * nothing else keeps a framework near, the table's choice does.
 */
static const struct package_listing *preferences(const struct search *search,
                                                 enum looseness looseness)
{
	const struct package_listing *locked = search->request->start->outlook->locked;
	struct package_listing *preferred = NEW(struct package_listing);

	for_each (struct requirement, word, search->proposal.words)
		if (looseness == LOOSEN_ALL && spec_pin(word->spec))
			list_add(&preferred->entries, word);
	for_each (struct requirement, entry, search->entries) {
		const char *version = str_or(map_get(&search->bounds, entry->name),
		                             spec_pin(present_release(search, entry)->spec));
		struct requirement *pin =
			*entry->spec && version ? entry_pinned(entry->name, version) : NULL;

		if (pin && !requirement_on(preferred->entries, pin->name))
			list_add(&preferred->entries, pin);
	}
	for_each (struct requirement, entry,
	          locked ? locked->entries : (struct requirement_list){ 0 })
		if (!requirement_on(preferred->entries, entry->name))
			list_add(&preferred->entries, entry);
	return preferred;
}

static const char *identity_of(const struct package_listing *trial)
{
	struct strlist texts = STRLIST(trial->indexes.resolution);

	for_each (struct requirement, entry, trial->entries)
		list_add(&texts, entry_text(entry));
	return strlist_join(texts, " ");
}

/* Whether the list's range gave way only to packages that are free to move themselves. */
static bool may_be_restored(const struct search *search, const struct requirement *entry,
                            const struct package_listing *exact)
{
	const struct requirement *got = listing_entry(exact, entry->name);

	if (!got || !spec_pin(got->spec) || spec_allows(entry->spec, spec_pin(got->spec)) ||
	    is_loosened(search, entry, LOOSEN_FAULTS))
		return false;
	for_each (struct requirement, need, exact->entries)
		if (strlist_has(got->origin.depends, need->name) && product_named(need->name))
			return false;
	for_each (struct claim, claim, got->origin.claims)
		if (!specs_meet(claim->spec, entry->spec) &&
		    (spec_pin(claim->spec) || requirement_on(search->entries, claim->name)))
			return false;
	return true;
}

/* Resolves again with those ranges as they were, and keeps the result if there is one. */
static bool try_keeping(struct search *search, struct strlist names, enum looseness looseness,
                        struct resolution *resolution)
{
	struct search closer = *search;

	closer.kept = (struct strlist){ 0 };
	strlist_add_all(&closer.kept, search->kept);
	strlist_add_all(&closer.kept, names);

	struct resolution found =
		resolver_resolve(search->request->start->outlook->resolver,
	                         trial_of(&closer, looseness), preferences(search, looseness));

	if (found.exact) {
		*resolution = found;
		search->kept = closer.kept;
	}
	return found.exact;
}

/* uv may change a range that the list names, to keep the newest release of one that it does not. */
static void restore_ranges(const struct search *search, enum looseness looseness,
                           struct resolution *resolution)
{
	struct search restoring = *search;
	struct strlist names = { 0 };

	for_each (struct requirement, entry, search->entries)
		if (may_be_restored(search, entry, resolution->exact))
			strlist_add_new(&names, entry->name);
	if (!names.count || try_keeping(&restoring, names, looseness, resolution) ||
	    names.count == 1)
		return;
	for (size_t i = 0; i < names.count && i < MAX_SINGLE_TRIES; i++)
		try_keeping(&restoring, STRLIST(names.items[i]), looseness, resolution);
}

static void try_up_to(struct search *search, enum looseness most, struct map *tried,
                      struct resolution *resolution)
{
	for (int looseness = LOOSEN_FAULTS; looseness <= (int)most; looseness++) {
		const struct package_listing *trial = trial_of(search, (enum looseness)looseness);

		if (resolution->exact || resolution->failure)
			return;
		if (map_first_visit(tried, identity_of(trial)))
			*resolution =
				resolver_resolve(search->request->start->outlook->resolver, trial,
			                         preferences(search, (enum looseness)looseness));
		if (resolution->exact && looseness > LOOSEN_FAULTS)
			restore_ranges(search, (enum looseness)looseness, resolution);
	}
}

struct resolution search_resolve(struct search *search)
{
	struct resolution resolution = { 0 };
	struct map tried = { 0 };

	if (search->proposal.is_firm)
		try_up_to(search, search->insists ? LOOSEN_ALL : LOOSEN_FAULTS, &tried,
		          &resolution);
	if (resolution.exact || resolution.failure)
		return resolution;
	search->proposal.is_firm = false;
	if (search->proposal.sources.index) {
		search->proposal.sources.index = NULL;
		search->proposal.sources.changes_index = listing_tagged_index(search->whole);
		for_each (struct requirement, word, search->proposal.words)
			word->origin.index = NULL;
	}
	try_up_to(search, LOOSEN_ALL, &tried, &resolution);
	return resolution;
}
