/* The part of resolver.h that asks micromamba, mamba or conda. */
#include "packages/resolve/resolver.h"

#include <unistd.h>

#include "base/copy.h"
#include "base/notice.h"
#include "base/path.h"
#include "catalog/cuda.h"
#include "packages/spec.h"
#include "packages/wheel.h"

#define NO_CONDA "none of micromamba, mamba and conda is installed"

static const char *conda_program(const struct resolver *resolver)
{
	return resolver_program(resolver,
	                        STRLIST("micromamba", env_get(resolver->machine, "MAMBA_EXE"),
	                                "mamba", "conda", env_get(resolver->machine, "CONDA_EXE")));
}

static const char *spec_of(const struct requirement *entry)
{
	const char *channel = entry->origin.index;

	if (entry->url)
		return entry->url;
	return str_fmt("%s%s%s %s %s", str_or(channel, ""), channel ? "::" : "", entry->written,
	               *entry->spec ? entry->spec : "*", *entry->build ? entry->build : "*");
}

/* conda may fill in $NAME in a channel. */
static bool check_word(const char *word, struct error *error)
{
	return (!strchr(word, '$') && *word != '-') ||
	       fail(error, "a channel in the project has a variable or is no name, so cudacfg does "
	                   "not pass it on");
}

/*
 * micromamba runs the Python of an environment that has pip, even for a dry run. So it is given a
 * stand-in, with links to the settings and to all records but pip's.
 */
static bool make_stand_in(struct machine *machine, const char *prefix, const char *stand_in,
                          struct error *error)
{
	struct strlist names = STRLIST(".condarc");

	if (!make_private_folders(path_join(stand_in, "conda-meta"), error))
		return false;
	for_each (const char, name, fs_list(machine, path_join(prefix, "conda-meta"), "")->names)
		strlist_add(&names,
		            str_matches(name, "pip-[0-9]*") ? NULL : path_join("conda-meta", name));
	for_each (const char, name, names)
		if (fs_exists(machine, path_join(prefix, name)) &&
		    symlink(path_join(prefix, name), path_join(stand_in, name)) != 0)
			return fail_errno(error, "link", path_join(stand_in, name));
	return true;
}

/* The command that makes an environment for the target, or changes one like `prefix`. Its specs are
 * yet to be added. */
static bool prepare(struct child *child, struct resolver *resolver,
                    const struct package_listing *listing, const char *prefix, struct error *error)
{
	const char *conda = conda_program(resolver);
	struct version cuda =
		resolver->driver_cuda.count ? resolver->driver_cuda : cuda_newest_release()->cuda;
	const char *platform = listing_conda_platform(listing);

	if (!conda)
		return fail(error, "%s", str_or(resolver->forbidden, NO_CONDA));
	*child = (struct child){ .dir = resolver_folder(resolver, error),
		                 .seconds = RESOLVE_SECONDS };
	if (!child->dir || (prefix && !make_stand_in(resolver->machine, prefix,
	                                             path_join(child->dir, "env"), error)))
		return false;
	child->settings =
		STRLIST(str_fmt("CONDA_OVERRIDE_CUDA=%s",
	                        str_or(listing->conda_cuda, version_text(version_first(cuda, 2)))),
	                listing->glibc.count
	                        ? str_fmt("CONDA_OVERRIDE_GLIBC=%s", version_text(listing->glibc))
	                        : NULL,
	                str_fmt("CONDA_SUBDIR=%s", platform));
	child->argv = STRLIST(conda, prefix ? "install" : "create", "--yes", "--prefix",
	                      path_join(child->dir, "env"));
	for_each (const char, channel, listing->channels) {
		if (!check_word(channel, error))
			return false;
		strlist_add_all(&child->argv, str_eq(channel, "nodefaults")
		                                      ? STRLIST("--override-channels")
		                                      : STRLIST("--channel", channel));
	}
	if (listing->conda_cuda)
		strlist_add_new(&child->argv, "--override-channels");
	return true;
}

/* Warnings may stand before the JSON. */
static const json_t *answer_in(const char *output)
{
	return tree_from_json(str_starts(output, "{") ? output : strstr(output, "\n{"));
}

static const char *complaint_in(const json_t *answer, const char *output)
{
	for_each (json_t, record, tree_items(answer, "log_history"))
		if (str_matches(tree_text(record, "level"), "error|critical"))
			return tree_text(record, "message");
	if (tree_texts(answer, "solver_problems").count)
		return strlist_join(tree_texts(answer, "solver_problems"), "; ");
	return str_or(tree_text(answer, "message"), *output ? output : NULL);
}

static void add_linked(struct package_listing *exact, const json_t *package)
{
	struct requirement *entry =
		entry_parse_conda(str_fmt("%s=%s=%s", str_or(tree_text(package, "name"), ""),
	                                  str_or(tree_text(package, "version"), ""),
	                                  str_or(tree_text(package, "build_string"), "")));

	if (!entry)
		return;
	entry->url = tree_text(package, "url");
	entry->origin.index = tree_text(package, "base_url");
	for_each (const char, need, tree_texts(package, "depends"))
		list_add(&entry->origin.depends, package_name_tidy(str_until(need, " ")));
	if (str_eq(entry->name, "python"))
		exact->markers.python = version_parse(tree_text(package, "version"));
	list_add(&exact->entries, entry);
}

/* Returns conda's answer if it has found a solution; else it fills in the resolution. */
static const json_t *solve(struct resolver *resolver, struct child *child,
                           struct resolution *resolution)
{
	strlist_add_all(&child->argv, STRLIST("--dry-run", "--json"));
	child->if_slow = "conda's solver is resolving the dependencies over the network";

	struct child_result result = child_run(child);
	const json_t *answer = answer_in(result.output);

	if (child_succeeded(&result) && json_is_true(tree_at(answer, "success")))
		return answer;

	bool is_conflict = tree_at(answer, "solver_problems") ||
	                   str_matches(tree_text(answer, "exception_name"),
	                               "*Unsatisfiable*|PackagesNotFound*");

	*(is_conflict ? &resolution->conflict : &resolution->failure) =
		resolver_failure(resolver, path_name(child->argv.items[0]), &result,
	                         complaint_in(answer, result.output));
	return NULL;
}

bool resolve_conda(struct resolver *resolver, const struct package_listing *asked,
                   struct package_listing *exact, struct resolution *resolution)
{
	struct error error = { 0 };
	struct child child = { 0 };
	bool is_ready = prepare(&child, resolver, asked, NULL, &error);

	for_each (struct requirement, entry, asked->entries)
		if (is_ready && entry->build && !entry->is_optional &&
		    (is_ready = check_word(spec_of(entry), &error)))
			list_add(&child.argv, spec_of(entry));
	resolution->failure = error.message;

	const json_t *answer = is_ready ? solve(resolver, &child, resolution) : NULL;

	for_each (json_t, package, tree_items(answer, "actions.LINK"))
		add_linked(exact, package);
	return answer;
}

struct resolution resolver_try_conda(struct resolver *resolver,
                                     const struct package_listing *target, const char *prefix,
                                     struct strlist specs)
{
	struct resolution resolution = { 0 };
	struct error error = { 0 };
	struct child child = { 0 };

	if (!prepare(&child, resolver, target, prefix, &error))
		return (struct resolution){ .failure = error.message };
	strlist_add_all(&child.argv, specs);
	solve(resolver, &child, &resolution);
	return resolution;
}

/* micromamba keeps a package below the address of its channel, and conda at the top. */
static const char *cached_folder(struct resolver *resolver, const char *conda, const char *dir,
                                 const struct requirement *entry)
{
	struct child_result result = child_run(&(struct child){
		STRLIST(conda, "info", "--json"), .dir = dir, .seconds = SILENT_SECONDS });
	const json_t *info = answer_in(result.output);
	struct strlist caches =
		tree_texts(info, tree_at(info, "pkgs_dirs") ? "pkgs_dirs" : "package cache");
	const char *name = str_fmt("%s-%s-%s/info/files", entry->written,
	                           str_or(spec_pin(entry->spec), "*"), entry->build);
	const char *below =
		entry->url
			? str_fmt("%s/", str_replace(path_dir(str_replace(entry->url, "://", "/")),
	                                             ":", "?"))
			: NULL;

	for_each (const char, cache, caches)
		for_each (const char, depth, STRLIST("", below, "http*/*/*/*/"))
			for_each (const char, list,
			          fs_glob(resolver->machine, cache, str_fmt("%s%s", depth, name)))
				return path_dir(path_dir(list));
	return NULL;
}

const char *resolver_fetch_conda(struct resolver *resolver, const struct package_listing *exact,
                                 const struct requirement *entry, struct error *error)
{
	struct child child = { 0 };

	if (!prepare(&child, resolver, exact, NULL, error) || !check_word(spec_of(entry), error))
		return NULL;
	strlist_add_all(&child.argv,
	                STRLIST("--quiet", "--download-only", "--no-deps", spec_of(entry)));
	child.seconds = FETCH_SECONDS;
	child.if_slow = str_fmt("fetching %s %s, which conda's cache keeps for the install",
	                        entry->written, str_or(spec_pin(entry->spec), ""));

	struct child_result result = child_run(&child);

	fs_forget(resolver->machine);

	const char *dir = result.end == CHILD_EXITED
	                          ? cached_folder(resolver, child.argv.items[0], child.dir, entry)
	                          : NULL;

	if (!dir)
		fail(error, "%s",
		     resolver_failure(resolver, path_name(child.argv.items[0]), &result,
		                      *result.output ? result.output : NULL));
	return dir;
}
