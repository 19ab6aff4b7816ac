/* The part of list_review.h about single entries, and about what was not judged. */
#include "diagnose/list/list_review.h"

#include "packages/wheel.h"

enum {
	MOST_NAMED = 3
};

static void check_wheel(struct list_review *review, const struct requirement *entry)
{
	const struct target *target = review->problem.target;
	const struct wheel *wheel = wheel_at(entry->url);
	struct version python = version_first(review->listing->markers.python, 2);
	bool suits_system = !wheel || wheel_suits_system(wheel, target->processor, target->glibc);

	if (suits_system && (!wheel || wheel_suits_python(wheel, python)))
		return;

	const char *place = suits_system ? str_fmt("Python %s", version_label(python))
	                                 : str_fmt("Linux on %s with glibc %s", target->processor,
	                                           version_label(target->glibc));
	const char *message = str_fmt("%s is not a wheel for %s", file_name_in(entry->url), place);

	if (suits_system && !review->outlook->knows_python)
		finding_unexamined(&review->diagnosis->findings, NULL, message,
		                   "name the Python that the list is for with --python");
	else
		finding_add(&review->diagnosis->findings, "wrong-python-package", SEVERITY_ERROR,
		            "%s", message)
			->steps = STEPS(step_advise(
			"in your requirements, name a wheel of %s for %s", entry->written, place));
}

static void check_marker(struct list_review *review, const struct requirement *entry)
{
	const char *place = str_or(map_get(&review->listing->undecided, entry->name),
	                           map_get(&review->outlook->asked->undecided, entry->name));

	if (place && (product_named(entry->name) || is_shared_package(entry->name)))
		finding_unexamined(
			&review->diagnosis->findings, NULL,
			str_fmt("cudacfg cannot tell whether the marker at %s holds", place),
			"name the Python with --python, and run this on the machine that the list "
			"is for");
}

void review_lines(struct list_review *review)
{
	for_each (struct requirement, entry, review->listing->entries) {
		if (entry->url)
			check_wheel(review, entry);
		check_marker(review, entry);
	}
	if (review->outlook->asked->remote.count)
		finding_unexamined(&review->diagnosis->findings, NULL,
		                   str_fmt("the list that is included by URL at %s was not read",
		                           strlist_enumerate(review->outlook->asked->remote)),
		                   "download that list, and include the file");
}

/* The packages whose dependencies are unknown. */
static struct strlist unresolved_names(const struct list_review *review)
{
	const struct package_listing *listing = review->listing;
	bool was_locked = listing->is_complete && !listing->was_resolved;
	struct strlist names = { 0 };
	struct map seen = { 0 };

	for_each (struct requirement, entry, listing->entries)
		if ((!listing->is_complete ||
		     (entry_is_source(entry) && !was_locked && !entry->origin.states_depends)) &&
		    !entry->is_optional && !product_named(entry->name) &&
		    !str_matches(entry->name, "python|pip|cudnn|libcudnn|nvidia_*|" CONDA_CUDA) &&
		    map_first_visit(&seen, entry->name))
			list_add(&names, entry->written);
	return names;
}

bool review_has_unresolved(const struct list_review *review)
{
	return !review->listing->is_complete &&
	       (unresolved_names(review).count || review->listing->unread.count);
}

static struct strlist about_indexes(const struct package_listing *listing)
{
	struct strlist addresses = STRLIST(listing->indexes.main);
	struct strlist sentences = { 0 };

	strlist_add_all(&addresses, listing->indexes.extra);
	for_each (const char, link, listing->indexes.links)
		strlist_add(&addresses, str_has(link, "://") ? link : NULL);
	for_each (struct requirement, entry, listing->entries)
		if (entry->tag && !entry->url && !entry->origin.index && !addresses.count &&
		    !listing->indexes.torch_backend && product_named(entry->name))
			strlist_add_new(
				&sentences,
				str_fmt("PyPI has no +%s builds and the list names no index, so "
			                "the installer needs an --extra-index-url",
			                entry->tag));
	/* An address may hold a password, so it is not repeated. */
	for_each (const char, address, listing->is_complete ? (struct strlist){ 0 } : addresses)
		if (!index_is_pypi(address) && !index_tag(address) && !str_has(address, "/torch_"))
			strlist_add_new(&sentences, "cudacfg does not know one index, and assumes "
			                            "that it has PyPI's builds");
	return sentences;
}

struct strlist review_omissions(const struct list_review *review)
{
	const struct outlook *outlook = review->outlook;
	const struct package_listing *listing = review->listing;
	struct strlist names = unresolved_names(review);
	struct strlist sentences = { 0 };

	strlist_add_all(&sentences, outlook->remarks);
	if (outlook->resolution.failure)
		list_add(&sentences, str_fmt("the dependencies were not resolved: %s",
		                             outlook->resolution.failure));
	if (names.count && listing->is_complete)
		list_add(&sentences,
		         str_fmt("the dependencies of %s were not resolved: %s no wheel",
		                 strlist_abridge(names, MOST_NAMED),
		                 names.count > 1 ? "they have" : "it has"));
	else if (names.count && !outlook->resolution.conflict)
		list_add(&sentences, str_fmt("%s, and %s dependencies, were not checked",
		                             strlist_abridge(names, MOST_NAMED),
		                             names.count > 1 ? "their" : "its"));
	if (review->skipped.count)
		list_add(&sentences, str_fmt("not downloaded, since the check fails already: %s",
		                             strlist_abridge(review->skipped, MOST_NAMED)));
	if (outlook->asked->unread.count && (!listing->is_complete || listing->was_resolved))
		list_add(&sentences, str_fmt("the source packages in %s were not checked: only a "
		                             "build can tell their dependencies",
		                             strlist_abridge(outlook->asked->unread, MOST_NAMED)));
	if (!listing->is_complete && listing->for_others)
		list_add(&sentences,
		         str_fmt("%zu %s for other systems than Linux on %s with Python %s",
		                 listing->for_others,
		                 listing->for_others > 1 ? "lines are" : "line is",
		                 listing->markers.processor,
		                 version_label(listing->markers.python)));
	strlist_add_all(&sentences, about_indexes(listing));
	return sentences;
}
