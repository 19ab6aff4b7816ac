/* The part of list_review.h about single lines, and about those that were not judged. */
#include "diagnose/list/list_review.h"

#include "packages/wheel.h"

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

	if (suits_system && !review_knows_python(review))
		finding_unexamined(&review->diagnosis->findings, NULL, message,
		                   "name the Python that the list is for with --python");
	else
		finding_add(&review->diagnosis->findings, "wrong-python-package", SEVERITY_ERROR,
		            "%s", message)
			->steps = STEPS(step_advise("in the list, name a wheel of %s for %s",
		                                    entry->written, place));
}

static void check_marker(struct list_review *review, const struct requirement *entry)
{
	const char *place = map_get(&review->listing->undecided, entry->name);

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
		check_wheel(review, entry);
		check_marker(review, entry);
	}
	if (review->listing->remote.count)
		finding_unexamined(&review->diagnosis->findings, NULL,
		                   str_fmt("the list that is included by URL at %s was not read",
		                           strlist_enumerate(review->listing->remote)),
		                   "download that list, and include the file");
}

static bool is_known_index(const char *address)
{
	return str_has(address, "://pypi.org/") || str_has(address, "://download.pytorch.org/");
}

static const char *about_others(struct strlist names)
{
	enum {
		MOST_NAMED = 3
	};

	if (!names.count)
		return NULL;

	const char *some =
		names.count <= MOST_NAMED + 1
			? strlist_enumerate(names)
			: str_fmt("%s and %zu more",
	                          strlist_join(strlist_from(names.items, MOST_NAMED), ", "),
	                          names.count - MOST_NAMED);

	return str_fmt("Not judged: %s, and %s dependencies.", some,
	               names.count > 1 ? "their" : "its");
}

struct strlist listed_omissions(const struct package_listing *listing)
{
	struct strlist indexes = STRLIST(listing->index);
	struct strlist names = { 0 };
	struct map seen = { 0 };

	for_each (struct requirement, entry, listing->entries)
		if (!entry->is_optional && !product_named(entry->name) &&
		    !str_matches(entry->name, "python|cudnn|libcudnn|" CONDA_CUDA) &&
		    !str_starts(entry->name, "nvidia_") && !is_unjudged_gpu_package(entry->name) &&
		    map_first_visit(&seen, entry->name))
			list_add(&names, entry->written);

	struct strlist sentences = STRLIST(about_others(names));

	if (listing->unread.count)
		list_add(&sentences, str_fmt("Not read: the folder or address at %s.",
		                             strlist_enumerate(listing->unread)));
	if (listing->for_others)
		list_add(&sentences,
		         str_fmt("%zu %s for other systems than Linux on %s with Python %s.",
		                 listing->for_others,
		                 listing->for_others > 1 ? "lines are" : "line is",
		                 listing->markers.processor,
		                 version_label(listing->markers.python)));
	strlist_add_all(&indexes, listing->extra_indexes);
	for_each (struct requirement, entry, listing->entries)
		if (entry->tag && !entry->url && !indexes.count && product_named(entry->name))
			strlist_add_new(
				&sentences,
				str_fmt("PyPI has no +%s builds and the list names no index, so "
			                "the installer needs an --extra-index-url.",
			                entry->tag));
	/* An address may hold a password, so it is not repeated. */
	for_each (const char, address, indexes)
		if (!is_known_index(address))
			strlist_add_new(&sentences,
			                "The list names an index that cudacfg does not know, "
			                "which was taken to have PyPI's builds.");
	return sentences;
}
