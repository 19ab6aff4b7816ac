#include "packages/resolve/outlook.h"

#include "base/path.h"
#include "base/pool.h"
#include "packages/spec.h"

/* The Pythons to try where the user has chosen none, those with the most wheels first. */
static const int minors[] = { 12, 11, 10, 13, 9, 8, 14, 7 };

const struct package_listing *outlook_listing(const struct outlook *outlook)
{
	return outlook->resolution.exact ? outlook->resolution.exact : outlook->asked;
}

static bool allows(const char *spec, struct version python)
{
	return python.count &&
	       (!spec ||
	        specs_meet(spec, str_fmt("==%s.*", version_text(version_first(python, 2)))));
}

static const char *python_spec_of(const struct manifest *manifest)
{
	const struct requirement *listed = listing_entry(manifest->asked, "python");

	if (manifest->locked && !manifest->staleness && manifest->locked->python_spec)
		return manifest->locked->python_spec;
	return listed && *listed->spec ? listed->spec : manifest->asked->python_spec;
}

const struct package_listing *outlook_whole(const struct outlook *outlook)
{
	const struct package_listing *asked = outlook->asked;
	struct package_listing blank = { asked->machine, asked->markers, asked->glibc,
		                         asked->texts,   asked->trees,   .reads_all = true };
	struct manifest whole;

	return asked->locks_more && manifest_read(&whole, &blank, outlook->paths, NULL)
	               ? whole.asked
	               : asked;
}

/* What the project's tool would lock for all extras and groups, or else the old lock, or NULL. */
static const struct package_listing *preferred_releases(const struct outlook *outlook)
{
	const struct package_listing *whole =
		outlook->resolver->forbidden ? outlook->asked : outlook_whole(outlook);
	const struct package_listing *exact =
		whole == outlook->asked
			? NULL
			: resolver_resolve(outlook->resolver, whole, outlook->locked).exact;

	return exact ? exact : outlook->locked;
}

static struct resolution resolution_of(struct outlook *outlook, const struct manifest *manifest)
{
	bool takes_lock = manifest->locked && !manifest->staleness;
	struct package_listing *listing = takes_lock ? manifest->locked : manifest->asked;
	const char *refusal = str_or(manifest->asked->refusal, listing->refusal);

	outlook->asked = manifest->asked;
	outlook->locked = manifest->locked ? manifest->locked : outlook->locked;
	outlook->file = listing->file;
	for_each (struct requirement, entry, outlook->further)
		listing_add(manifest->asked, entry, "the command line", NULL);
	if (refusal)
		return (struct resolution){ .conflict = refusal };
	if (listing->is_complete)
		return (struct resolution){ .exact = listing };
	return resolver_resolve(outlook->resolver, listing, preferred_releases(outlook));
}

static bool may_suit_other_python(const struct manifest *manifest, struct resolution resolution)
{
	return resolution.conflict && (str_matches(resolution.conflict, "*Python*|*ABI tag*") ||
	                               (manifest->locked && manifest->locked->lacks_wheel));
}

/* The one in .python-version, the one that is at hand, and then the usual ones. */
static struct strlist pythons_to_try(const struct outlook *outlook,
                                     const struct package_listing *blank)
{
	const char *dir = outlook->resolver->project_dir;
	const char *line = dir ? strlist_first(fs_read_lines(blank->machine,
	                                                     path_join(dir, ".python-version")))
	                       : NULL;
	struct version written = version_parse(line ? line + strcspn(line, "3") : NULL);
	struct strlist pythons = STRLIST(written.count > 1 ? version_text(written) : NULL,
	                                 version_text(blank->markers.python));

	for (size_t i = 0; i < ARRAY_SIZE(minors); i++)
		if (blank->markers.python.part[1] != minors[i] && written.part[1] != minors[i])
			list_add(&pythons, str_fmt("3.%d", minors[i]));
	return pythons;
}

static void add_remarks(struct outlook *outlook, const struct manifest *manifest,
                        struct version usual)
{
	struct version python = version_first(outlook_listing(outlook)->markers.python, 2);

	if (manifest->locked && manifest->staleness)
		list_add(&outlook->remarks,
		         str_fmt("%s is out of date: %s", path_name(manifest->locked->file),
		                 manifest->staleness));
	if (!version_agrees(python, usual, 2))
		list_add(&outlook->remarks,
		         str_fmt("this is for Python %s, not %s; --python 3.N names another",
		                 version_label(python), version_label(version_first(usual, 2))));
}

/* If no Python will do, the first one's conflict is reported. */
static bool try_pythons(struct outlook *outlook, struct manifest *manifest,
                        const struct package_listing *blank, struct error *error)
{
	const char *spec = python_spec_of(manifest);
	struct outlook first = { 0 };

	for_each (const char, text, pythons_to_try(outlook, blank)) {
		struct package_listing trial = *blank;

		trial.markers.python = version_parse(text);
		if (!allows(spec, trial.markers.python))
			continue;
		if (version_compare(trial.markers.python, manifest->asked->markers.python) != 0 &&
		    !manifest_read(manifest, &trial, outlook->paths, error))
			return false;
		outlook->resolution = resolution_of(outlook, manifest);
		if (!may_suit_other_python(manifest, outlook->resolution))
			return true;
		first = first.asked ? first : *outlook;
	}
	if (first.asked)
		*outlook = first;
	else
		outlook->resolution.failure =
			str_fmt("the project needs Python %s, which cudacfg does not know", spec);
	return true;
}

bool outlook_make(struct outlook *outlook, const struct package_listing *blank,
                  struct strlist paths, struct error *error)
{
	struct version python = blank->markers.python;
	struct manifest manifest;

	if (!manifest_read(&manifest, blank, paths, error))
		return false;
	outlook->asked = manifest.asked;
	outlook->paths = paths;
	if (!(outlook->file = manifest.asked->file))
		return true;

	/* conda installs the Python that the files name. */
	bool brings_python =
		listing_entry(manifest.locked ? manifest.locked : manifest.asked, "python");

	if (!outlook->knows_python || brings_python) {
		if (!try_pythons(outlook, &manifest, blank, error))
			return false;
	} else if (allows(python_spec_of(&manifest), python) || !python.count) {
		outlook->resolution = resolution_of(outlook, &manifest);
	} else {
		outlook->resolution.conflict =
			str_fmt("the project needs Python %s, not %s", python_spec_of(&manifest),
		                version_label(python));
	}
	outlook->knows_python |= brings_python;
	add_remarks(outlook, &manifest,
	            brings_python || listing_entry(outlook_listing(outlook), "python")
	                    ? outlook_listing(outlook)->markers.python
	                    : python);
	return true;
}
