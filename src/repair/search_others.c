/* The part of search.h about the packages that the table does not have. */
#include "repair/search.h"

#include "base/notice.h"
#include "base/pool.h"
#include "catalog/cuda.h"
#include "packages/pep440.h"
#include "remedy/advice.h"

enum {
	MAX_PROBES = 10 /* releases of one package that are fetched to find its bound */
};

static const char *for_major(const char *word, int from, int to)
{
	for_each (const char, stem, STRLIST("cu", "cuda"))
		if (cuda_stated_in(word).part[0] == from && cuda_stated_in(word).count == 1)
			word = str_replace(word, str_fmt("%s%d", stem, from),
			                   str_fmt("%s%d", stem, to));
	return word;
}

static bool rename_entry(struct search *search, struct requirement *entry, int from, int to)
{
	const char *before = entry_text(entry);
	const char *name = for_major(entry->name, from, to);
	struct strlist extras = { 0 };

	if (entry->url || entry->build || product_named(entry->name) ||
	    is_framework_part(entry->name))
		return false;
	for_each (const char, extra, entry->extras)
		list_add(&extras, for_major(extra, from, to));
	if (!str_eq(name, entry->name))
		map_put(&search->old_names, name, (void *)entry->name);
	entry->written = for_major(entry->written, from, to);
	entry->name = name;
	entry->extras = extras;
	return !str_eq(before, entry_text(entry));
}

static bool major_works(const struct target *target, int major)
{
	return cuda_for_target(target, (struct stack_wish){ .cuda = str_fmt("%d", major),
	                                                    .no_cudnn = true })
	        .count;
}

/* The nearest major that works in place of one that does not; else 0. */
static int other_major(const struct target *target, int major, enum lean lean)
{
	int step = lean == LEAN_LATER ? 1 : -1;

	for (int other = major; other > 0 && other <= cuda_newest_release()->cuda.part[0];
	     other += step)
		if (major_works(target, other))
			return other == major ? 0 : other;
	return 0;
}

/* Packages such as cudf-cu13 or spacy[cuda13x] exist for each CUDA under another name. */
bool search_rename(struct search *search, const struct list_review *review)
{
	bool has_renamed = false;

	for_each (struct finding, finding, review->diagnosis->findings) {
		const struct consumer *culprit = review_culprit(review, finding);
		int from = culprit && finding->lean && finding_blocks(finding)
		                   ? culprit->cuda.part[0]
		                   : 0;
		int to = other_major(review->problem.target, from, finding->lean);

		for (size_t i = 0; to && i < search->entries.count; i++) {
			struct requirement *copy = COPY(search->entries.items[i]);

			if (rename_entry(search, copy, from, to)) {
				search->entries.items[i] = copy;
				has_renamed = true;
			}
		}
	}
	return has_renamed;
}

/* One package, and the fault that another of its releases should not have. */
struct quest {
	struct search *search;
	const struct list_review *review;
	const struct requirement *entry;
	const struct finding *fault;
	const char *
		nearest_fault; /* the message about the failing release that is next to the bound */
	bool has_fetched;      /* any release at all */
	struct map probes;     /* a version -> its struct probe */
};

struct probe {
	const struct finding *fault; /* of the quest's kind, or NULL */
	bool is_compiled, has_gpu_code;
};

static bool is_about_links(const struct finding *finding)
{
	return str_matches(finding->id, "component-missing|wrong-python-package");
}

/*
 * The release is judged beside the same frameworks, but nothing else is resolved for it. Most such
 * releases are never installed, and each may take gigabytes, so none stays in uv's cache.
 */
static const struct list_review *review_release(const struct quest *quest, const char *version)
{
	struct package_listing *listing = COPY(quest->review->listing);
	struct requirement *release = COPY(quest->entry);
	struct resolver passing = *quest->review->outlook->resolver;
	struct strlist others = { 0 };

	passing.scratch = NULL;
	passing.keeps_nothing = true;
	passing.fetched = map_copy(&passing.fetched);
	release->spec = str_fmt("==%s", version);
	listing->entries = (struct requirement_list){ 0 };
	list_add(&listing->entries, release);
	for_each (struct requirement, entry, quest->review->listing->entries)
		if (product_named(entry->name) || wheel_component(entry->name))
			list_add(&listing->entries, entry);
	for_each (struct consumer, consumer, quest->review->diagnosis->consumers)
		list_add(&others, consumer->label);
	notice(str_fmt("reading the GPU code of %s", entry_text(release)));

	const struct list_review *review = search_review(quest->search, listing, others, &passing);

	resolver_end(&passing);
	return review;
}

static bool has_unfetched(const struct list_review *review, const char *name)
{
	for_each (struct pending, pending, review->pending)
		if (str_eq(pending->entries.items[0]->name, name))
			return !pending->was_fetched;
	return false;
}

static const struct probe *probe_at(struct quest *quest, const char *version)
{
	struct probe *probe = map_get(&quest->probes, version);

	if (probe)
		return probe;
	map_put(&quest->probes, version, probe = NEW(struct probe));

	const struct list_review *review = review_release(quest, version);

	quest->has_fetched |= !has_unfetched(review, quest->entry->name);
	for_each (struct pending, pending, review->pending) {
		if (!str_eq(pending->entries.items[0]->name, quest->entry->name))
			continue;
		probe->is_compiled = pending->is_compiled;
		probe->has_gpu_code = pending->consumer->has_gpu_code;
		for_each (struct finding, finding,
		          consumer_findings(pending->consumer, review->diagnosis->findings))
			if (!probe->fault && finding->lean && finding->severity > SEVERITY_NOTE &&
			    is_about_links(finding) == is_about_links(quest->fault))
				probe->fault = finding;
	}
	return probe;
}

/* A warning is good enough in place of an error. */
static bool is_as_bad(const struct quest *quest, const struct finding *fault)
{
	return fault && (finding_blocks(fault) || !finding_blocks(quest->fault));
}

/* The releases on the side where a cure may be, the nearest first. */
static struct strlist releases_beyond(const struct quest *quest)
{
	struct strlist all = resolver_releases(quest->review->outlook->resolver,
	                                       quest->search->whole, quest->entry);
	bool goes_back = quest->fault->lean == LEAN_EARLIER;
	const char *allowed =
		str_or(requirements_spec(quest->search->request->fixed, quest->entry->name), "");
	struct strlist beyond = { 0 };

	for (size_t i = 0; i < all.count; i++) {
		const char *version = all.items[goes_back ? i : all.count - 1 - i];
		int order = pep440_compare(version, spec_pin(quest->entry->spec));

		if ((goes_back ? order < 0 : order > 0) && spec_allows(allowed, version))
			list_add(&beyond, version);
	}
	return beyond;
}

/*
 * A package drops an old GPU or gains a new one once, so halving finds the release where it did.
 * One that cannot be read says nothing, and the search goes on behind it. Returns NULL if none
 * works.
 */
static const char *nearest_that_works(struct quest *quest)
{
	struct strlist releases = releases_beyond(quest);

	for (size_t low = 0; low < releases.count && quest->probes.count < MAX_PROBES; low++) {
		for (size_t high = releases.count; low < high;) {
			size_t middle = (low + high) / 2;
			const struct finding *fault =
				probe_at(quest, releases.items[middle])->fault;
			bool fails_alike =
				is_as_bad(quest, fault) && fault->lean == quest->fault->lean;

			quest->nearest_fault = fails_alike ? fault->message : quest->nearest_fault;
			low = fails_alike ? middle + 1 : low;
			high = fails_alike ? high : middle;
		}

		const struct probe *probe =
			low < releases.count ? probe_at(quest, releases.items[low]) : NULL;

		if (!probe || is_as_bad(quest, probe->fault))
			return NULL;
		if (probe->has_gpu_code || (probe->is_compiled && (finding_blocks(quest->fault) ||
		                                                   is_about_links(quest->fault))))
			return releases.items[low];
	}
	return NULL;
}

static void set_bound(struct search *search, const struct requirement *entry, const char *spec,
                      const char *release, const char *reason)
{
	list_add(&search->exclusions, MAKE(struct exclusion, entry->name, spec, reason));
	map_put(&search->bounds, entry->name, (void *)str_or(release, ""));
}

/* conda's releases are not listed, so its solver is sent one series further at a time. */
static void bound_by_series(struct search *search, const struct requirement *entry, enum lean lean)
{
	struct version series = version_first(version_parse(spec_pin(entry->spec)), 2);

	series.part[series.count - 1] += lean == LEAN_LATER;
	set_bound(search, entry,
	          str_fmt("%s%s", lean == LEAN_LATER ? ">=" : "<", version_text(series)), NULL,
	          NULL);
}

/* Another release of the package that brings it may do without it. */
static bool do_without(struct quest *quest)
{
	const struct requirement *entry = quest->entry;
	const char *none =
		!quest->probes.count
			? str_fmt("%s.", quest->fault->message)
			: str_fmt("%s, and no %s release of it that was read does better.",
	                          quest->fault->message,
	                          quest->fault->lean == LEAN_EARLIER ? "earlier" : "later");
	const struct requirement *asked = requirement_on(quest->search->entries, entry->name);

	if (!finding_blocks(quest->fault))
		return false;
	if (asked && !asked->is_optional)
		list_add(&quest->search->result.obstacle, none);
	else
		set_bound(quest->search, entry, NO_VERSION, NULL, none);
	return true;
}

static bool bound_one(struct quest *quest)
{
	const struct requirement *entry = quest->entry;
	bool goes_back = quest->fault->lean == LEAN_EARLIER;

	if (entry->build) {
		bound_by_series(quest->search, entry, quest->fault->lean);
		return true;
	}

	/* No other release of a package such as cudf-cu13 is for another CUDA. */
	bool is_bound_by_name = cuda_stated_in(entry->name).count &&
	                        fit_worst(&(struct needs){ .cuda = cuda_stated_in(entry->name) },
	                                  quest->review->problem.target);
	const char *release = is_bound_by_name ? NULL : nearest_that_works(quest);

	if (!release && quest->probes.count && !quest->has_fetched && finding_blocks(quest->fault))
		quest->search->result.doubt =
			str_fmt("no other release of %s could be fetched", entry->written);
	if (!release)
		return quest->search->result.doubt || do_without(quest);
	set_bound(quest->search, entry, str_fmt("%s%s", goes_back ? "<=" : ">=", release), release,
	          str_fmt("%s is the %s %s that suits the target%s: %s.", release,
	                  goes_back ? "last" : "first", entry->written,
	                  probe_at(quest, release)->has_gpu_code ? "" : ", and it has no GPU code",
	                  quest->nearest_fault));
	return true;
}

/* The package that a search among its releases could cure the finding with; or NULL. */
static const struct requirement *entry_to_move(const struct search *search,
                                               const struct list_review *review,
                                               const struct finding *finding)
{
	const struct consumer *culprit = review_culprit(review, finding);

	if (!culprit || !finding->lean || finding->severity == SEVERITY_NOTE ||
	    is_excused(review->diagnosis, finding))
		return NULL;
	for_each (struct listed, listed, review->products)
		if (culprit->name == listed->product->name)
			return listed->build && review != search->request->start &&
			                       finding_blocks(finding)
			               ? listing_entry(review->listing,
			                               str_or(listed->product->conda, ""))
			               : NULL;

	const struct requirement *entry =
		listing_entry(review->listing, package_name_tidy(culprit->name));

	if (!entry || (entry->url && !entry->build) || is_framework_part(entry->name) ||
	    (!finding_blocks(finding) && (entry->build || (map_get(&search->bounds, entry->name) &&
	                                                   finding->lean != search->lean))))
		return NULL;
	return entry;
}

/* uv lists releases from its cache, so a lock file's packages are looked up first. */
static bool can_list_releases(const struct list_review *review, const struct requirement *entry)
{
	struct package_listing lookup = *review->outlook->asked;

	if (resolver_offline(review->outlook->resolver) || !review->listing->is_complete)
		return false;
	lookup.entries = (struct requirement_list){ 0 };
	lookup.dropped = entry->origin.depends;
	list_add(&lookup.entries, COPY(entry));
	return review->listing->was_resolved || entry->build ||
	       !resolver_resolve(review->outlook->resolver, &lookup, NULL).failure;
}

/* Packages often move together, so one that blocks is bounded before the others are looked at. */
bool search_bound(struct search *search, const struct list_review *review)
{
	for (int only_direct = 1; only_direct >= 0; only_direct--) {
		for_each (struct finding, finding, review->diagnosis->findings) {
			const struct requirement *entry = entry_to_move(search, review, finding);

			if (!entry || !version_parse(spec_pin(entry->spec)).count ||
			    (only_direct && !requirement_on(search->entries, entry->name)) ||
			    (!finding_blocks(finding) && review_blocker(review)) ||
			    !map_first_visit(&search->tried, entry_text(entry)) ||
			    !can_list_releases(review, entry))
				continue;
			if (bound_one(&(struct quest){ search, review, entry, finding,
			                               .nearest_fault = finding->message }))
				return true;
		}
	}
	return false;
}
