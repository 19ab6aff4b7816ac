#include "packages/listing.h"

#include "base/bounds.h"
#include "base/pool.h"
#include "packages/matchspec.h"
#include "packages/spec.h"
#include "packages/wheel.h"

/* The name of a conda package's file reads NAME-VERSION-BUILD. */
static struct requirement *requirement_for_file(const char *address)
{
	const struct wheel *wheel = wheel_at(address);
	const char *file = file_name_in(address);
	struct strlist parts =
		strlist_split(str_replace(str_replace(file, ".tar.bz2", ""), ".conda", ""), "-");

	if (wheel)
		return requirement_parse(str_fmt("%s==%s", wheel->name, wheel->version));
	if (parts.count < 3 || !str_matches(file, "*.conda|*.tar.bz2"))
		return NULL;
	return matchspec_parse(
		str_fmt("%s %s %s", strlist_join(strlist_from(parts.items, parts.count - 2), "-"),
	                parts.items[parts.count - 2], parts.items[parts.count - 1]));
}

static struct requirement *completed(struct requirement *entry)
{
	if (!entry)
		return NULL;

	const struct requirement *file = entry->url ? requirement_for_file(entry->url) : NULL;
	const char *spec = str_replace(file ? file->spec : entry->spec, "===", "==");

	entry->tag = strchr(spec, '+') ? str_until(strchr(spec, '+') + 1, ",") : NULL;
	entry->spec = entry->tag ? str_replace(spec, str_fmt("+%s", entry->tag), "") : spec;
	entry->build = file ? file->build : entry->build;
	/* That is how an export of conda's marks a wheel. */
	if (str_eq(entry->build, "pypi_0"))
		entry->build = NULL;
	return entry;
}

struct requirement *entry_parse_conda(const char *text)
{
	struct requirement *entry = completed(matchspec_parse(text));

	if (entry && str_has(text, "::"))
		entry->origin.index = str_trim(str_ndup(text, (size_t)(strstr(text, "::") - text)));
	return entry;
}

struct requirement *entry_parse(const char *text)
{
	struct requirement *entry = completed(requirement_parse(text));

	/* In a list for pip, "torch 2.4.1" is a slip and not conda's syntax. */
	if (!entry && (entry = entry_parse_conda(text)) && strchr(text, ' ') &&
	    str_matches(entry->name, ONLY_ON_PYPI))
		return NULL;
	return entry;
}

struct requirement *entry_at(const char *address)
{
	const char *egg = str_after(address, "#egg=");
	struct requirement *entry = requirement_for_file(address);

	if (!entry && egg)
		entry = requirement_parse(package_name_at(egg));
	if (entry)
		entry->url = address;
	return completed(entry);
}

struct requirement *entry_pinned(const char *name, const char *version)
{
	struct requirement *entry =
		name ? requirement_parse(version ? str_fmt("%s==%s", name, version) : name) : NULL;

	return entry && !entry->url && !entry->marker ? completed(entry) : NULL;
}

const char *entry_text(const struct requirement *entry)
{
	const char *name = str_or(entry->written, str_replace(entry->name, "_", "-"));
	const char *extras = str_replace(strlist_join(entry->extras, ","), "_", "-");
	const char *version = entry_version(entry);

	if (entry->build && *entry->build)
		return version || !*entry->spec
		               ? str_fmt("%s=%s=%s", name, str_or(version, "*"), entry->build)
		               : str_fmt("%s %s %s", name, entry->spec, entry->build);
	return str_fmt("%s%s%s%s", name, *extras ? str_fmt("[%s]", extras) : "",
	               version ? "==" : "", str_or(version, entry->spec));
}

bool entry_is_source(const struct requirement *entry)
{
	return entry->origin.is_source || (entry->url && !entry->build && !wheel_at(entry->url));
}

const char *entry_version(const struct requirement *entry)
{
	const char *version = spec_pin(entry->spec);

	return version && entry->tag ? str_fmt("%s+%s", version, entry->tag) : version;
}

/*
 * The planner compares each term of a package with every other, so their number is limited. Its
 * builds for other CUDAs count as the same package.
 */
static bool count_mention(struct package_listing *listing, const struct requirement *entry,
                          const char *place, struct error *error)
{
	const char *name = str_matches(entry->name, "*_cu[0-9]*|*_cuda[0-9]*")
	                           ? str_until(entry->name, "0123456789")
	                           : entry->name;
	size_t *terms = map_get(&listing->mentions, name);

	if (strlen(entry->spec) > MAX_SPEC)
		return fail(error, "%s: the versions of %.60s are longer than the limit of %d KiB",
		            place, entry->written, MAX_SPEC / KIB);
	if (!terms)
		map_put(&listing->mentions, name, terms = NEW(size_t));
	*terms += strlist_fields(entry->spec, ",|").count;
	return *terms <= MAX_SPEC_TERMS ||
	       fail(error, "%s: %.60s has more than the limit of %d requirements", place,
	            entry->written, MAX_SPEC_TERMS);
}

/* A lock file repeats a few markers thousands of times, so the answers are kept. */
enum truth listing_marker_holds(struct package_listing *listing, const char *marker,
                                const char *place, struct error *error)
{
	if (!marker || !marker[strspn(marker, " \t")])
		return CERTAINLY;

	enum truth *answer = map_get(&listing->answers, marker);
	struct error cause = { 0 };

	if (answer)
		return *answer;
	answer = NEW(enum truth);
	*answer = marker_holds(marker, &listing->markers, &cause);
	if (cause.message)
		fail(error, "%s: cannot read the marker after the semicolon: %s", place,
		     cause.message);
	else
		map_put(&listing->answers, marker, answer);
	return *answer;
}

static const char *identity_of(const struct requirement *entry)
{
	return str_fmt("%d %s %s %s %s %s", entry->is_optional, requirement_text(entry),
	               strlist_join(entry->extras, ","), str_or(entry->build, "-"),
	               str_or(entry->url, ""), str_or(entry->origin.index, ""));
}

/* Of several entries on one package whose markers cannot be decided, only the first counts. */
bool listing_add(struct package_listing *listing, struct requirement *entry, const char *place,
                 struct error *error)
{
	struct error cause = { 0 };
	enum truth holds = listing_marker_holds(listing, entry->marker, place, &cause);

	if (cause.message)
		return fail(error, "%s", cause.message);
	listing->for_others += holds == NEVER;
	if (holds == NEVER || (holds == POSSIBLY && map_get(&listing->undecided, entry->name)) ||
	    !map_first_visit(&listing->mentions, identity_of(entry)))
		return true;
	if (holds == POSSIBLY)
		map_put(&listing->undecided, entry->name, str_dup(place));
	entry->place = place;
	list_add(&listing->entries, entry);
	return count_mention(listing, entry, place, error);
}

const char *listing_conda_platform(const struct package_listing *listing)
{
	const char *processor = listing->markers.processor;

	return str_fmt("linux-%s", str_eq(processor, "x86_64") ? "64" : processor);
}

struct requirement_list listing_users_limits(const struct package_listing *listing)
{
	struct requirement_list limits = { 0 };

	for_each (struct requirement, entry, listing->entries)
		for_each (const char, file, listing->indexes.constraint_files)
			if (str_starts(entry->place, str_fmt("%s:", file)))
				list_add(&limits, entry);
	return limits;
}

const struct requirement *listing_entry(const struct package_listing *listing, const char *name)
{
	for_each (struct requirement, entry, listing->entries)
		if (!entry->is_optional && str_eq(entry->name, name))
			return entry;
	return NULL;
}

struct map listing_closure(const struct package_listing *listing, struct strlist names)
{
	struct map seen = { 0 };

	list_unshare(&names);
	for (size_t i = 0; i < names.count; i++) {
		const struct requirement *entry = map_first_visit(&seen, names.items[i])
		                                          ? listing_entry(listing, names.items[i])
		                                          : NULL;

		if (entry)
			strlist_add_all(&names, entry->origin.depends);
	}
	return seen;
}
