/* The part of resolver.h that asks uv. */
#include "packages/resolve/attempts.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/secrets.h"
#include "catalog/products.h"
#include "packages/spec.h"
#include "packages/wheel.h"

enum {
	MAX_ROUNDS = 50
};

/* A line reads "NAME==VERSION  # via NAME, NAME". */
static struct requirement_list read_answer(const struct attempt *attempt)
{
	struct requirement_list wheels = { 0 };
	struct strlist lines = strlist_split(uv_output(&attempt->run, "out.txt"), "\n");
	struct map by_name = { 0 };

	for_each (const char, line, lines) {
		struct requirement *entry = entry_parse(str_trim(str_until(line, "#")));
		const struct requirement *asked =
			entry ? listing_entry(attempt->run.listing, entry->name) : NULL;

		if (!entry)
			continue;
		entry->origin.file = map_get(&attempt->wheels, entry->name);
		entry->origin.claims = attempt_claims_on(attempt, entry->name);
		for_each (const char, extra, asked ? asked->extras : (struct strlist){ 0 })
			if (!map_get(&attempt->missing_extras,
			             str_fmt("%s %s", entry->name, extra)))
				list_add(&entry->extras, extra);
		if (asked && !asked->build) {
			entry->url = asked->url;
			entry->origin.index = asked->origin.index;
		}
		map_put(&by_name, entry->name, entry);
		list_add(&wheels, entry);
	}
	for_each (const char, line, lines) {
		for_each (const char, user, strlist_split(str_after(line, "# via "), ", ")) {
			struct requirement *entry = map_get(&by_name, package_name_tidy(user));

			if (entry)
				list_add(&entry->origin.depends,
				         package_name_tidy(str_until(line, "=")));
		}
	}
	return wheels;
}

static const char *name_on_pypi(const struct requirement *entry)
{
	return entry->build && str_matches(entry->name, "pytorch|libtorch") ? "torch" : entry->name;
}

static bool is_provided(struct requirement_list of_conda, const struct requirement *wheel)
{
	for_each (struct requirement, entry, of_conda)
		if (str_eq(name_on_pypi(entry), wheel->name) && !wheel->tag &&
		    str_eq(entry->spec, wheel->spec))
			return true;
	return false;
}

/* pip keeps what conda has installed if that fits, and else installs a wheel over it. */
static void merge_with_conda(struct package_listing *exact, struct requirement_list asked,
                             struct requirement_list wheels)
{
	struct requirement_list of_conda = exact->entries;
	struct requirement_list installed = { 0 };
	struct strlist wanted = { 0 };

	for_each (struct requirement, entry, asked)
		strlist_add_new(&wanted, entry->is_optional ? NULL : entry->name);
	for (size_t i = 0; i < wanted.count; i++) {
		struct requirement *wheel =
			(struct requirement *)requirement_on(wheels, wanted.items[i]);

		if (!wheel || is_provided(of_conda, wheel))
			continue;
		list_add(&installed, wheel);
		strlist_add_all_new(&wanted, wheel->origin.depends);
	}
	exact->entries = installed;
	for_each (struct requirement, entry, of_conda)
		if (!requirement_on(installed, name_on_pypi(entry)))
			list_add(&exact->entries, entry);
}

/* uv keeps the versions that it finds in its output file, where they fit. */
static const char *preferences_text(struct requirement_list preferred)
{
	struct strbuf text = { 0 };

	for_each (struct requirement, entry, preferred)
		if (entry_version(entry) && entry_pinned(name_on_pypi(entry), entry_version(entry)))
			strbuf_addf(&text, "%s==%s\n", name_on_pypi(entry), entry_version(entry));
	return strbuf_text(&text);
}

static bool prepare(struct attempt *attempt, struct error *error)
{
	struct uv_run *run = &attempt->run;
	struct requirement_list unread = { 0 };
	struct requirement_list wanted = run->listing->entries;

	for_each (struct requirement, source, *attempt->sources) {
		list_add(&run->left_out, source->name);
		if (map_first_visit(attempt->read, source->name))
			list_add(&unread, source);
	}
	for_each (struct requirement, need, resolver_needs_of(run->resolver, run->listing, unread))
		list_add(attempt->needs_of_sources, need);
	list_unshare(&wanted);
	for_each (struct requirement, need, *attempt->needs_of_sources)
		list_add(&wanted, need);
	for_each (struct requirement, entry, wanted)
		if (!entry->build && !str_eq(entry->name, "python") &&
		    !strlist_has(run->left_out, entry->name))
			list_add(&run->entries, entry);
	if (!uv_prepare(run, "compile", error))
		return false;
	strlist_add_all(&run->child.argv,
	                STRLIST("--no-header", "--annotation-style=line", "-o", "out.txt",
	                        run->listing->is_likely_cached ? "--offline" : NULL));
	run->child.if_slow =
		str_or(run->resolver->purpose, "uv is resolving the dependencies over the network");
	return write_file(path_join(run->dir, "out.txt"), attempt->preferences, 0600, error);
}

/* Runs uv until it passes over no more sources. */
static struct attempt *last_attempt(struct attempt start, struct error *error)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		struct attempt *attempt = COPY(&start);

		attempt->known_sources = start.sources->count;
		attempt->run.context = attempt;
		list_unshare(&attempt->run.left_out);
		if (!prepare(attempt, error))
			return attempt;
		if (round)
			attempt->run.child.if_slow = NULL;
		error->message = NULL;
		uv_start(&attempt->run, error);
		if (attempt->lacks_cache ||
		    (attempt->run.result.end != CHILD_EXITED && !attempt->run.should_stop))
			return attempt;
		attempt_find_sources(attempt, error);
		if (start.sources->count == attempt->known_sources)
			return attempt;
	}
	fail(error, "uv found further packages without a wheel in each of %d rounds", MAX_ROUNDS);
	return COPY(&start);
}

/* Offline, uv takes what its cache lacks for releases that do not exist. */
static bool is_conflict(const struct attempt *attempt)
{
	const char *complaint = strbuf_text(&attempt->run.complaint);

	return str_has(complaint, "No solution found") &&
	       !resolver_offline(attempt->run.resolver) &&
	       !str_matches(complaint, "*network was disabled*|*could not be queried*");
}

/* pip tries far longer than uv to keep an installed release, so conda's frameworks start as
 * constraints. */
static struct requirement_list with_frameworks_kept(struct requirement_list asked,
                                                    struct requirement_list of_conda)
{
	list_unshare(&asked);
	for_each (struct requirement, entry, of_conda) {
		struct requirement *kept =
			product_named(entry->name)
				? entry_pinned(name_on_pypi(entry), entry_version(entry))
				: NULL;

		if (kept) {
			kept->is_optional = true;
			list_add(&asked, kept);
		}
	}
	return asked;
}

/* The one of conda's frameworks whose release uv did not find as a wheel, or NULL. */
static const char *only_in_conda(const struct attempt *attempt, struct requirement *const *kept)
{
	for (; *kept; kept++)
		if (!strlist_has(attempt->run.left_out, (*kept)->name) &&
		    str_matches(strbuf_text(&attempt->run.complaint),
		                str_fmt("*no version of %s*|*%s has no *", requirement_text(*kept),
		                        requirement_text(*kept))))
			return (*kept)->name;
	return NULL;
}

bool resolve_wheels(struct resolver *resolver, const struct package_listing *asked,
                    const struct package_listing *preferred, struct package_listing *exact,
                    struct resolution *resolution)
{
	struct package_listing *for_target = COPY(asked);
	struct requirement_list sources = { 0 };
	struct attempt start = { { resolver, for_target,

		                   .on_line = attempt_read_log },
		                 preferences_text(preferred && !exact->entries.count
		                                          ? preferred->entries
		                                          : exact->entries),
		                 &sources,
		                 .needs_of_sources = NEW(struct requirement_list),
		                 .examined = NEW(struct map),
		                 .read = NEW(struct map),
		                 .for_other_python = NEW(struct map) };
	struct error error = { 0 };

	for_target->markers.python = exact->markers.python;
	strlist_add_all(&start.run.left_out, asked->dropped);
	strlist_add_all(&start.run.left_out, asked->own_names);
	for_each (struct requirement, entry, asked->entries)
		if (entry_is_source(entry) && !entry->is_optional)
			sources_add(&sources, COPY(entry));

	for_target->entries = with_frameworks_kept(asked->entries, exact->entries);

	struct attempt *attempt = last_attempt(start, &error);

	if (for_target->is_likely_cached && (attempt->lacks_cache || error.message)) {
		for_target->is_likely_cached = false;
		attempt = last_attempt(start, &error);
	}
	while (is_conflict(attempt) && for_target->entries.count > asked->entries.count) {
		const char *name =
			only_in_conda(attempt, for_target->entries.items + asked->entries.count);

		strlist_add(&start.run.left_out, name);
		for_target->entries = name ? for_target->entries : asked->entries;
		attempt = last_attempt(start, &error);
	}
	/* Unlike uv, pip takes a pre-release that only a dependency asks for. */
	if (str_has(strbuf_text(&attempt->run.complaint), "--prerelease=allow") &&
	    asked->indexes.rules != RULES_OF_UV) {
		for_target->indexes.allows_prereleases = true;
		attempt = last_attempt(start, &error);
	}

	if (error.message) {
		*(is_conflict(attempt) ? &resolution->conflict : &resolution->failure) =
			error.message;
		return false;
	}
	if (exact->entries.count)
		merge_with_conda(exact, attempt->run.entries, read_answer(attempt));
	else
		exact->entries = read_answer(attempt);
	for_each (struct requirement, source, sources)
		if (!listing_entry(exact, source->name))
			list_add(&exact->entries, source);
	return true;
}

static void show_progress(const char *line, void *context)
{
	(void)context;
	if (str_matches(line, "Downloading *| Downloaded *"))
		notice(str_fmt("uv: %s", str_trim(with_bare_hosts(line))));
}

const char *resolver_fetch_wheels(struct resolver *resolver, const struct package_listing *exact,
                                  struct requirement_list entries, struct error *error)
{
	struct uv_run run = { resolver, exact, entries, .on_line = show_progress };
	const char *site = str_fmt("lib/python%s/site-packages",
	                           version_label(version_first(exact->markers.python, 2)));

	if (!uv_prepare(&run, "install", error))
		return NULL;
	run.child.seconds = FETCH_SECONDS;
	run.child.silent_seconds = 0;
	run.child.if_slow =
		resolver->keeps_nothing
			? NULL
			: "uv is fetching the GPU packages; its cache keeps them for the install";
	strlist_add_all(&run.child.argv,
	                STRLIST("--no-deps", "--link-mode=symlink", "--target", site));
	return uv_start(&run, error) ? path_join(run.dir, site) : NULL;
}
