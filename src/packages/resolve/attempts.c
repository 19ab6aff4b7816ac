#include "packages/resolve/attempts.h"

#include "base/pool.h"
#include "packages/spec.h"
#include "packages/wheel.h"

/* Asks uv for the best release in a range, with those further arguments. */
static const struct uv_run *picked(const struct uv_run *outer, struct requirement *wanted,
                                   const char *arguments)
{
	const struct requirement *asked = listing_entry(outer->listing, wanted->name);
	struct uv_run *run = MAKE(struct uv_run, outer->resolver, .listing = outer->listing);

	wanted->origin.index = asked ? asked->origin.index : NULL;
	return uv_pick(run, wanted, arguments) ? run : NULL;
}

/* If the index states no hash, uv wants to download the archive, and names it in its error. */
static const char *archive_of(const struct uv_run *outer, struct requirement *source)
{
	const struct uv_run *run = picked(outer, source, "-q -o pylock.toml");
	const json_t *lock = run ? tree_from_toml(uv_output(run, "pylock.toml"), "", NULL) : NULL;
	const char *named =
		run ? str_after(strbuf_text(&run->complaint), "Failed to download `") : NULL;

	return named ? str_until(named, "`")
	             : tree_text(json_array_get(tree_at(lock, "packages"), 0), "sdist.url");
}

static const char *selected_version(const struct attempt *attempt, const char *name)
{
	const struct wheel *wheel = wheel_at(map_get(&attempt->wheels, name));

	return wheel ? wheel->version : NULL;
}

/* The release that a real install takes, if that has no wheel; else NULL. */
static struct requirement *source_in(const struct attempt *attempt, struct requirement *range)
{
	const struct uv_run *run =
		picked(&attempt->run, range, "-q --no-header --no-annotate -o out.txt");
	struct requirement *pick = run ? entry_parse(str_trim(uv_output(run, "out.txt"))) : NULL;

	if (run && !pick && str_has(strbuf_text(&run->complaint), "Python"))
		map_put(attempt->for_other_python, range->name, (void *)uv_failure(run));
	if (!pick || str_eq(selected_version(attempt, range->name), entry_version(pick)))
		return NULL;
	run = picked(&attempt->run, pick, "-q --no-build");
	if (!run || !str_has(strbuf_text(&run->complaint), "no usable wheels"))
		return NULL;
	pick->origin.file = archive_of(&attempt->run, pick);
	return pick;
}

struct claim_list attempt_claims_on(const struct attempt *attempt, const char *name)
{
	const struct claim_list *all = map_get(&attempt->claims, name);
	struct claim_list kept = { 0 };

	for_each (struct claim, claim, all ? *all : kept)
		if (str_eq(selected_version(attempt, claim->name), claim->version))
			list_add(&kept, claim);
	return kept;
}

/* A search may be for one dependency alone, so what the others ask is added to its range. */
static void narrow(const struct attempt *attempt, struct requirement *range)
{
	for_each (struct requirement, entry, attempt->run.entries)
		if (str_eq(entry->name, range->name))
			range->spec = spec_and(range->spec, entry->spec);
	for_each (struct claim, claim, attempt_claims_on(attempt, range->name))
		range->spec = spec_and(range->spec, claim->spec);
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
		narrow(attempt, range);
		if (requirement_on(*attempt->sources, range->name) ||
		    !map_first_visit(attempt->examined, requirement_text(range)))
			continue;

		struct requirement *source = source_in(attempt, range);

		if (source)
			sources_add(attempt->sources, source);
	}
	attempt->suspects = (struct requirement_list){ 0 };
}

/*
 * Of uv's ">=1.0.dev0, <2 | ==3.1", the highest range. Its ".dev0" would allow pre-releases, and it
 * writes "==1.0" as ">=1.0, <1.0+".
 */
static struct requirement *range_of(const char *name, const char *ranges)
{
	const char *range = strrchr(ranges, '|') ? strrchr(ranges, '|') + 1 : ranges;

	range = str_replace(str_trim(range), ".dev0", "");
	if (str_ends(range, "+")) {
		const char *last =
			str_until(strrchr(range, '<') ? strrchr(range, '<') + 1 : "", "+");

		range = str_starts(range, str_fmt(">=%s,", last))
		                ? str_fmt("==%s", last)
		                : str_replace(range, str_fmt("<%s+", last), str_fmt("<=%s", last));
	}
	return requirement_parse(str_fmt("%s%s", name, str_eq(range, "*") ? "" : range));
}

/* The text reads "NAME{MARKER} (RANGES)". */
static struct requirement *searched_in(const char *text)
{
	return range_of(str_until(text, " [{"),
	                str_until(strrchr(text, '(') ? strrchr(text, '(') + 1 : "", ")"));
}

/* The text reads "NAME==VERSION: NAME{MARKER}RANGES". */
static void note_claim(struct attempt *attempt, const char *text)
{
	const char *need = str_or(str_after(text, ": "), "");
	const char *name = package_name_at(need);
	const char *ranges =
		str_or(str_after(need, "}"), str_or(str_after(need, "]"), need + strlen(name)));
	const struct requirement *range = range_of(name, ranges);

	/* uv treats a package with a marker or an extra as another one that pins the plain one. */
	if (!range || !*range->spec || strchr(ranges, '|') ||
	    str_eq(range->name, package_name_tidy(package_name_at(text))))
		return;
	if (!map_get(&attempt->claims, range->name))
		map_put(&attempt->claims, range->name, NEW(struct claim_list));
	list_add((struct claim_list *)map_get(&attempt->claims, range->name),
	         MAKE(struct claim, package_name_tidy(str_until(text, "=[{")),
	              str_until(str_or(str_after(text, "=="), ""), ":"), range->spec));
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

/* The text reads "NAME==VERSION` does not have an extra named `EXTRA`". */
static void note_missing_extra(struct attempt *attempt, const char *text)
{
	const char *extra = str_after(text, "does not have an extra named `");

	if (extra)
		map_first_visit(&attempt->missing_extras,
		                str_fmt("%s %s", package_name_tidy(package_name_at(text)),
		                        package_name_tidy(str_until(extra, "`"))));
}

void attempt_read_log(const char *line, void *context)
{
	struct attempt *attempt = context;
	const char *search = str_after(line, "Searching for a compatible version of ");
	const char *selection = str_after(line, "Selecting: ");
	const char *claim = str_after(line, "Adding transitive dependency for ");

	if (claim)
		note_claim(context, claim);
	else if (search)
		note_search(context, searched_in(search));
	else if (selection)
		note_selection(context, selection);
	else if (attempt->run.listing->is_likely_cached &&
	         str_ends(line, "needs to be downloaded from a registry"))
		attempt->run.should_stop = attempt->lacks_cache = true;
	else
		note_missing_extra(attempt, str_after(line, "warning: The package `"));
}

/* If no release has a wheel, uv's error names the package, even where the Python is at fault. */
static void add_hinted_sources(struct attempt *attempt, struct error *error)
{
	const char *rest = strbuf_text(&attempt->run.complaint);

	while ((rest = str_after(rest, "Wheels are required for `"))) {
		const char *name = package_name_tidy(str_until(rest, "`"));
		const struct requirement *asked = listing_entry(attempt->run.listing, name);
		struct requirement *entry = asked ? COPY(asked) : entry_pinned(name, NULL);
		struct requirement *pick = asked ? source_in(attempt, COPY(asked)) : NULL;

		if (map_get(attempt->for_other_python, name))
			error->message = map_get(attempt->for_other_python, name);
		else if (entry)
			sources_add(attempt->sources, pick ? pick : entry);
	}
}

/*
 * Going back from a listed source, uv meets the sources that only its older releases need. Any that
 * the real release needs are met again in the next attempt.
 */
static void keep_listed_sources(struct attempt *attempt)
{
	struct requirement_list all = *attempt->sources;
	struct requirement_list kept = { 0 };

	for (size_t i = 0; i < all.count; i++)
		if (i < attempt->known_sources ||
		    requirement_on(attempt->run.entries, all.items[i]->name))
			list_add(&kept, all.items[i]);
	if (kept.count == attempt->known_sources || kept.count == all.count)
		return;
	*attempt->sources = kept;
	*attempt->examined = (struct map){ 0 };
}

void attempt_find_sources(struct attempt *attempt, struct error *error)
{
	note_search(attempt, NULL);
	examine_suspects(attempt);
	if (attempt->sources->count == attempt->known_sources)
		add_hinted_sources(attempt, error);
	keep_listed_sources(attempt);
}
