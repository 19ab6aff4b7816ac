/* The part of resolver.h that asks uv about the releases of one package. */
#include "packages/resolve/uv.h"

#include "base/pool.h"
#include "packages/pep440.h"

struct release_log {
	struct map seen;
	struct strlist versions;
};

static void note_versions(const char *line, void *context)
{
	struct release_log *log = context;
	const char *ranges = str_after(line, "Searching for a compatible version of ");

	for_each (const char, word, strlist_split(str_after(ranges, "("), " <>=|,)"))
		if (pep440_is_version(word) && !str_matches(word, "*[abc+]*|*dev*") &&
		    map_first_visit(&log->seen, word))
			list_add(&log->versions, word);
}

static int latest_first(const void *a, const void *b)
{
	return pep440_compare(*(const char *const *)b, *(const char *const *)a);
}

/*
 * uv has no command for this. But if it may take neither wheels nor sources, it tries every release
 * in turn, and logs each but the first. So it is asked from both ends.
 */
struct strlist resolver_releases(struct resolver *resolver, const struct package_listing *listing,
                                 const struct requirement *entry)
{
	struct requirement any = { entry->name, "", .origin.index = entry->origin.index };
	struct release_log log = { 0 };

	for_each (const char, end, STRLIST("highest", "lowest")) {
		struct uv_run run = { resolver, listing, .on_line = note_versions,
			              .context = &log };

		if (!entry->build && !entry->url)
			uv_pick(&run, &any,
			        str_fmt("-q --resolution=%s --no-binary=%s --only-binary=%s", end,
			                entry->name, entry->name));
	}
	list_sort(&log.versions, latest_first);
	return log.versions;
}

bool resolver_needs_later_python(struct resolver *resolver, const struct package_listing *listing,
                                 const struct requirement *entry, struct version python)
{
	struct package_listing for_python = *listing;
	struct uv_run run = { resolver, .listing = &for_python };

	for_python.markers.python = python;
	uv_pick(&run, COPY(entry), "-q");
	return str_has(strbuf_text(&run.complaint), "Python");
}

/* uv stops at the first, and names it at the start of its explanation. */
struct strlist resolver_lacks(struct resolver *resolver, const struct package_listing *listing,
                              struct requirement_list entries)
{
	struct strlist lacking = { 0 };

	for (;;) {
		struct uv_run run = { resolver, .listing = listing };

		for_each (struct requirement, entry, entries)
			if (!strlist_has(lacking, entry->name))
				list_add(&run.entries, entry);
		if (!run.entries.count || !uv_prepare(&run, "compile", NULL))
			break;
		strlist_add_all(&run.child.argv, STRLIST("-q", "--no-deps"));
		uv_start(&run, NULL);

		const char *cause = str_after(strbuf_text(&run.complaint), "Because ");
		const char *name =
			cause ? package_name_at(
					str_or(str_skip(cause, "there is no version of "), cause))
			      : "";

		if (!requirement_on(run.entries, name))
			break;
		list_add(&lacking, package_name_tidy(name));
	}
	return lacking;
}
