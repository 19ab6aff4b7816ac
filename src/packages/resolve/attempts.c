#include "packages/resolve/attempts.h"

#include "base/pool.h"
#include "packages/wheel.h"

/* Asks uv for the best release in a range. With `option`, it may refuse sources. */
static const struct uv_run *picked(const struct uv_run *outer, struct requirement *wanted,
                                   const char *option)
{
	const struct requirement *asked = listing_entry(outer->listing, wanted->name);
	struct uv_run *run =
		MAKE(struct uv_run, outer->resolver, outer->listing, .only_picks = true);

	wanted->origin.index = asked ? asked->origin.index : NULL;
	list_add(&run->entries, wanted);
	if (!uv_prepare(run, "compile", NULL))
		return NULL;
	strlist_add_all(&run->child.argv,
	                STRLIST("-q", "--no-header", "--no-annotate", "-o", "out.txt", option));
	uv_start(run, NULL);
	return run;
}

/* The release that a real install takes, if that has no wheel; else NULL. */
static struct requirement *source_in(const struct attempt *attempt, struct requirement *range)
{
	const struct uv_run *run = picked(&attempt->run, range, NULL);
	struct requirement *pick = run ? entry_parse(str_trim(uv_output(run))) : NULL;
	const struct wheel *selected = wheel_at(map_get(&attempt->wheels, range->name));

	if (run && !pick && str_has(strbuf_text(&run->complaint), "Python"))
		map_put(attempt->for_other_python, range->name, (void *)uv_failure(run));
	if (!pick || (selected && str_eq(selected->version, entry_version(pick))))
		return NULL;
	run = picked(&attempt->run, pick, "--no-build");
	return run && str_has(strbuf_text(&run->complaint), "no usable wheels") ? pick : NULL;
}

void sources_add(struct requirement_list *sources, struct requirement *entry)
{
	entry->origin.is_source = true;
	if (!requirement_on(*sources, entry->name))
		list_add(sources, entry);
}

static void examine_suspects(struct attempt *attempt)
{
	for_each (struct requirement, range, attempt->suspects) {
		if (requirement_on(*attempt->sources, range->name) ||
		    !map_first_visit(attempt->cleared, requirement_text(range)))
			continue;

		struct requirement *source = source_in(attempt, range);

		if (source)
			sources_add(attempt->sources, source);
	}
	attempt->suspects = (struct requirement_list){ 0 };
}

/* "NAME (>=1.0, <2 | ==3.1)" as a requirement on the highest of those ranges; or NULL. */
static struct requirement *searched_in(const char *text)
{
	const char *ranges = str_until(str_or(str_after(text, " ("), ""), ")");
	const char *range = strrchr(ranges, '|') ? strrchr(ranges, '|') + 1 : ranges;

	return requirement_parse(
		str_fmt("%s%s", str_until(text, " [{"), str_eq(range, "*") ? "" : range));
}

/* A search that ends without a selection has passed over a release. */
static void note_search(struct attempt *attempt, struct requirement *next)
{
	if (attempt->searched && !requirement_on(attempt->suspects, attempt->searched->name))
		list_add(&attempt->suspects, attempt->searched);
	attempt->searched = next;
}

/* When uv goes back on a choice, it may try hundreds of releases for the sake of one source. */
static void note_selection(struct attempt *attempt, const char *text)
{
	const char *name = package_name_tidy(str_until(text, "=[{ "));
	const char *file = strrchr(text, '(') ? str_until(strrchr(text, '(') + 1, ")") : "";
	const char *earlier = map_get(&attempt->wheels, name);
	size_t known = attempt->sources->count;

	if (attempt->searched && str_eq(attempt->searched->name, name))
		attempt->searched = NULL;
	map_put(&attempt->wheels, name, (void *)file);
	if (earlier && !str_eq(earlier, file))
		examine_suspects(attempt);
	attempt->run.should_stop |= attempt->sources->count > known;
}

void attempt_read_log(const char *line, void *context)
{
	const char *search = str_after(line, "Searching for a compatible version of ");
	const char *selection = str_after(line, "Selecting: ");

	if (search)
		note_search(context, searched_in(search));
	else if (selection)
		note_selection(context, selection);
}

/* If no release has a wheel, uv's error names the package, even where the Python is at fault. */
static void add_hinted_sources(struct attempt *attempt, struct error *error)
{
	const char *rest = strbuf_text(&attempt->run.complaint);

	while ((rest = str_after(rest, "Wheels are required for `"))) {
		const char *name = package_name_tidy(str_until(rest, "`"));
		const struct requirement *asked = listing_entry(attempt->run.listing, name);
		struct requirement *entry = asked ? COPY(asked) : entry_pinned(name, NULL);

		if (asked)
			source_in(attempt, COPY(asked));
		if (map_get(attempt->for_other_python, name))
			error->message = map_get(attempt->for_other_python, name);
		else if (entry)
			sources_add(attempt->sources, entry);
	}
}

void attempt_find_sources(struct attempt *attempt, struct error *error)
{
	note_search(attempt, NULL);
	examine_suspects(attempt);
	if (attempt->sources->count == attempt->known_sources)
		add_hinted_sources(attempt, error);
}
