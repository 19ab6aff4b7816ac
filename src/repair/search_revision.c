/* The part of search.h that finds the fewest changes of a list that lead to the search's result. */
#include "repair/search.h"

#include "base/pool.h"
#include "packages/pep440.h"

struct draft {
	const struct search *search;
	const struct package_listing *exact; /* NULL if only the proposal is known */
	bool pins_all;
	struct revision revision;
	struct map done; /* a set of names */
};

static const char *present_version(const struct draft *draft, const char *name)
{
	const struct package_listing *baseline = draft->search->baseline;
	const struct requirement *entry = baseline ? listing_entry(baseline, name) : NULL;

	return entry ? spec_pin(entry->spec) : NULL;
}

static bool has_moved(const struct draft *draft, const struct requirement *got)
{
	return !str_eq(present_version(draft, got->name), spec_pin(got->spec));
}

/* Whether the package is known to have GPU code, or to be CUDA's. */
static bool is_steered(const struct draft *draft, const char *name)
{
	const struct search *search = draft->search;

	for_each (struct pending, pending, search->request->start->pending)
		if (str_eq(pending->entries.items[0]->name, name) &&
		    requirement_on(search->entries, name))
			return true;
	return search_word(search, name) || product_named(name) ||
	       *exclusions_spec(search->exclusions, name);
}

/*
 * Whether a package that the revised list holds in place pins this one. A companion does not count
 * for its framework, since Poetry would rather take an old companion that pins nothing.
 */
static bool is_implied(const struct draft *draft, const struct requirement *got)
{
	const struct product *product = product_named(got->name);

	for_each (struct claim, claim, got->origin.claims) {
		const struct product *user = product_named(claim->name);
		const char *asked = requirements_spec(draft->search->entries, claim->name);
		bool is_held = user ? !product || user == product
		                    : is_framework_part(got->name) ||
		                               (asked && (spec_pin(asked) ||
		                                          is_steered(draft, claim->name)));

		if (spec_pin(claim->spec) && is_held)
			return true;
	}
	return false;
}

static bool is_newest_in_table(const struct draft *draft, const struct requirement *got)
{
	const struct product *product = product_named(got->name);
	const char *processor = draft->search->whole->markers.processor;

	for_each (const struct build, build,
	          product ? builds_of(product, processor) : (struct build_list){ 0 })
		if (pep440_compare(build->version, spec_pin(got->spec)) > 0 &&
		    (product->common || str_eq(package_name_tidy(build->project), got->name)))
			return false;
	return product;
}

/* Whether the search has kept the package from later releases that the list allows. */
static bool is_capped(const struct draft *draft, const struct requirement *got, const char *allowed)
{
	const struct requirement *word = search_word(draft->search, got->name);
	const char *limit = spec_and(exclusions_spec(draft->search->exclusions, got->name),
	                             word && draft->search->proposal.is_firm ? word->spec : "");

	return !spec_allows(limit, BEYOND_ANY_RELEASE) && !is_newest_in_table(draft, got) &&
	       specs_meet(allowed, str_fmt(">%s", spec_pin(got->spec)));
}

/* Whether the installer would not come to that release by itself. */
static bool needs_limit(const struct draft *draft, const struct requirement *got)
{
	const char *allowed = str_or(requirements_spec(draft->search->entries, got->name), "");
	const char *present = present_version(draft, got->name);
	const struct product *product = product_named(got->name);

	if (!spec_pin(got->spec) || entry_is_source(got) || !is_steered(draft, got->name) ||
	    (got->build && !map_get(&draft->search->bounds, got->name)) ||
	    (product && product->is_often_for_cpu && str_matches(got->name, product->for_cpu)))
		return false;
	if (product && product->common && !str_eq(got->name, product_key(product)))
		return false;
	if (draft->pins_all && product)
		return true;
	if (!has_moved(draft, got) || is_implied(draft, got))
		return false;
	for_each (struct claim, claim, got->origin.claims)
		allowed = is_framework_part(got->name) ? spec_and(allowed, claim->spec) : allowed;
	return is_capped(draft, got, allowed) || (present && spec_allows(allowed, present) &&
	                                          draft->search->request->start->outlook->locked);
}

static const char *terms_that_allow(const char *spec, const char *version, const char *operators)
{
	struct strlist kept = { 0 };

	for_each (const char, term, strlist_split(strchr(spec, '|') ? "" : spec, ","))
		if (spec_allows(term, version) && strchr(operators, *term))
			list_add(&kept, term);
	return strlist_join(kept, ",");
}

/* A pin stays a pin, and a range keeps what still holds. Poetry may take any old release of one. */
static const char *spec_for(const struct draft *draft, const char *old,
                            const struct requirement *got)
{
	const struct requirement *word = search_word(draft->search, got->name);
	const char *version = spec_pin(got->spec);
	const char *present = present_version(draft, got->name);
	bool has_risen = present ? pep440_compare(version, present) > 0
	                         : !specs_meet(old, str_fmt(">=%s", version));

	if (word && !spec_pin(old) && (word->build || !product_named(got->name)) &&
	    !map_get(&draft->search->bounds, got->name) &&
	    (spec_allows(old, version) || !product_named(got->name)))
		return spec_and(terms_that_allow(old, version, "<>!~="), word->spec);
	if (spec_pin(old) || draft->pins_all || got->tag ||
	    (product_named(got->name) && manifest_is_for("poetry", draft->search->whole)) ||
	    (has_risen && is_steered(draft, got->name) &&
	     !spec_allows(spec_and(old, exclusions_spec(draft->search->exclusions, got->name)),
	                  BEYOND_ANY_RELEASE)))
		return got->spec;
	if (has_risen)
		return spec_and(str_fmt(">=%s", version), terms_that_allow(old, version, "<!"));
	return spec_and(terms_that_allow(old, version, ">!"), str_fmt("<=%s", version));
}

/* The chosen entries of the list that bring the package; or else its frameworks. */
static struct strlist bringers_of(const struct draft *draft, const char *name)
{
	const struct package_listing *asked = draft->search->request->start->outlook->asked;
	struct strlist users = STRLIST(name);
	struct strlist bringers = { 0 };

	for (size_t i = 0; draft->exact && i < users.count; i++) {
		const char *old =
			str_or(map_get(&draft->search->old_names, users.items[i]), users.items[i]);

		strlist_add(&bringers, listing_entry(asked, old) ? old : NULL);
		for_each (struct requirement, entry, draft->exact->entries)
			if (strlist_has(entry->origin.depends, users.items[i]))
				strlist_add_new(&users, entry->name);
	}
	for_each (struct requirement, entry,
	          bringers.count ? (struct requirement_list){ 0 } : asked->entries)
		strlist_add(&bringers, product_named(entry->name) ? entry->name : NULL);
	return bringers;
}

static void amend(struct draft *draft, const char *old, struct requirement *ask)
{
	struct amendment *amendment = MAKE(struct amendment, old, .ask = ask);

	if (ask && !old)
		amendment->beside = bringers_of(draft, ask->name);
	list_add(&draft->revision.amendments, amendment);
}

static bool has_user(const struct draft *draft, const char *name)
{
	for_each (struct requirement, entry, draft->exact->entries)
		if (strlist_has(entry->origin.depends, name))
			return true;
	return false;
}

/* Whether the word on a library adds nothing to what the list and the other packages ask of it. */
static bool is_needless(const struct draft *draft, const struct requirement *word,
                        const struct requirement *got)
{
	const char *allowed = str_or(requirements_spec(draft->search->entries, word->name), "");

	if (!draft->exact || product_named(word->name))
		return false;
	if (word->build)
		return !has_user(draft, word->name) && str_eq(word->name, "cudnn");
	for_each (struct claim, claim, got->origin.claims)
		allowed = spec_and(allowed, claim->spec);
	return (has_user(draft, word->name) ||
	        requirement_on(draft->search->entries, word->name)) &&
	       (!*word->spec || !specs_meet(allowed, str_fmt(">%s", spec_pin(got->spec))) ||
	        (strrchr(word->spec, '<') &&
	         !specs_meet(allowed,
	                     str_fmt(">=%s", str_until(strrchr(word->spec, '<') + 1, ",")))));
}

static bool needs_other_spec(const struct draft *draft, const char *spec,
                             const struct requirement *got)
{
	const struct requirement *word = search_word(draft->search, got->name);
	bool has_gpu_code = is_steered(draft, got->name) && !is_framework_part(got->name);

	if (!spec_allows(spec, spec_pin(got->spec)) || needs_limit(draft, got) || got->tag)
		return true;
	if (word && (word->build || !product_named(word->name)) && !is_needless(draft, word, got))
		return true;
	return draft->pins_all && present_version(draft, got->name) &&
	       (has_moved(draft, got) || has_gpu_code);
}

/* What the list should say of a package. `entry` is what it says now, or the proposal's word. */
static struct requirement *ask_for(const struct draft *draft, const struct requirement *entry,
                                   const char *old_spec, const struct requirement *got)
{
	const struct requirement *word = search_word(draft->search, entry->name);
	struct requirement *ask = MAKE(struct requirement, entry->name, old_spec, entry->written,
	                               search_kept_extras(draft->search, entry),
	                               .build = entry->build ? "" : NULL, .tag = got->tag);

	if (word) {
		strlist_add_all_new(&ask->extras, word->extras);
		ask->build = word->build;
		ask->origin.index = word->origin.index;
	}
	if (!draft->exact)
		ask->spec = spec_pin(got->spec) || !specs_meet(old_spec, got->spec)
		                    ? got->spec
		                    : spec_and(old_spec, got->spec);
	else if (needs_other_spec(draft, old_spec, got))
		ask->spec = spec_for(draft, old_spec, got);
	return ask;
}

/* Without a resolver: whether the framework that brings the part gets another build. */
static bool follows_changed_framework(const struct search *search, const struct requirement *part)
{
	for_each (const struct build, pick, search->request->start->picks) {
		const struct requirement *word =
			search_word(search, package_name_tidy(pick->project));
		bool changes = word && (!str_eq(str_or(word->tag, ""), str_or(pick->tag, "")) ||
		                        !spec_allows(word->spec, pick->version));

		for_each (struct requirement, need, pick->needs)
			if (wheels_overlap(need->name, part->name) ||
			    (changes && (pick->product->index || str_eq(need->name, part->name))))
				return true;
	}
	return part->build;
}

static const struct requirement *result_for(const struct draft *draft, const char *name)
{
	const struct requirement *got =
		draft->exact ? listing_entry(draft->exact, name) : search_word(draft->search, name);

	return got && (!draft->exact || spec_pin(got->spec)) ? got : NULL;
}

/* The word that takes the place of a framework's entry under another name; or NULL. */
static const struct requirement *successor_of(const struct draft *draft, const char *name)
{
	for_each (struct requirement, word, draft->search->proposal.words)
		if (search_word(draft->search, word->name) == word &&
		    !map_get(&draft->done, word->name) &&
		    !requirement_on(draft->search->entries, word->name) &&
		    result_for(draft, word->name) &&
		    (product_named(name) ? product_named(name) == product_named(word->name)
		                         : word->build && str_matches(name, CONDA_CUDA) &&
		                                   str_eq(word->name, "cuda_version")))
			return word;
	return NULL;
}

static void drop_entry(struct draft *draft, const struct requirement *entry)
{
	const struct requirement *word = successor_of(draft, entry->name);

	if (word && map_first_visit(&draft->done, word->name))
		amend(draft, entry->name,
		      ask_for(draft, word, word->build ? "" : entry->spec,
		              result_for(draft, word->name)));
	else if (draft->exact || product_named(entry->name) ||
	         follows_changed_framework(draft->search, entry))
		amend(draft, entry->name, NULL);
}

/* Whether one of the entries says the same. `spec`, if given, stands for all of their ranges. */
static bool is_asked_already(const struct search *search, const char *name,
                             const struct requirement *ask, const char *spec)
{
	for_each (struct requirement, entry, search->whole->entries) {
		struct requirement before = *entry;

		before.spec = str_or(spec, entry->spec);
		before.written = str_eq(ask->name, name) ? ask->written : entry->written;
		if (str_eq(entry->name, name) && str_eq(entry_text(ask), entry_text(&before)))
			return true;
	}
	return false;
}

static void revise_entry(struct draft *draft, const struct requirement *entry)
{
	const struct search *search = draft->search;
	const char *old = str_or(map_get(&search->old_names, entry->name), entry->name);
	const struct requirement *got = result_for(draft, entry->name);
	const struct requirement *written = requirement_on(search->whole->entries, old);
	const char *spec = requirements_spec(search->entries, entry->name);

	if (search_may_drop(search, entry) && !entry->is_optional && (!got || entry->build)) {
		drop_entry(draft, entry);
		return;
	}
	if (got &&
	    (entry->url || (entry_is_source(got) && spec_allows(spec, spec_pin(got->spec)))) &&
	    !search_word(search, entry->name))
		return;

	struct requirement *ask = got ? ask_for(draft, entry, spec, got) : COPY(entry);

	/* An index that the list names decides the tag, so the list need not repeat it. */
	if (!written->tag && !draft->revision.changes_index && str_eq(ask->spec, spec))
		ask->tag = NULL;
	if (!search_word(search, entry->name) && str_eq(ask->spec, spec))
		ask->build = entry->build;
	if (!is_asked_already(search, old, ask, got ? spec : NULL) ||
	    (entry->url && got && !got->url))
		amend(draft, old, ask);
}

static void add_entry(struct draft *draft, const struct requirement *entry)
{
	const struct requirement *got = result_for(draft, entry->name);
	const struct requirement *word = search_word(draft->search, entry->name);
	const struct requirement *asked = requirement_on(draft->search->entries, entry->name);
	bool adds_more = word && (word->extras.count || word->build || !draft->exact ||
	                          !product_named(word->name) || !has_user(draft, word->name));

	if (word && got && is_needless(draft, word, got))
		return;
	if (got && (!asked || (asked->is_optional && adds_more)) &&
	    (adds_more || needs_limit(draft, got)) &&
	    (map_first_visit(&draft->done, entry->name) || asked))
		amend(draft, NULL, ask_for(draft, entry, "", got));
}

struct revision search_revision(const struct search *search, const struct package_listing *exact,
                                bool pins_all)
{
	struct draft draft = { search, exact, pins_all, .revision = search->proposal.sources };

	for_each (struct requirement, entry, search->entries)
		if (map_first_visit(&draft.done, entry->name))
			revise_entry(&draft, entry);
	for_each (struct requirement, word, search->proposal.words)
		if (search_word(search, word->name) == word)
			add_entry(&draft, word);
	for_each (struct requirement, entry,
	          exact ? exact->entries : (struct requirement_list){ 0 })
		if (!search_word(search, entry->name))
			add_entry(&draft, entry);
	return draft.revision;
}
