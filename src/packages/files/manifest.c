#include "packages/files/manifest.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "packages/files/lockfile.h"
#include "packages/spec.h"

static bool read_any_pyproject(struct package_listing *listing, const char *path,
                               struct error *error)
{
	const json_t *tree = manifest_tree(listing, path, error);

	if (!tree)
		return false;
	return (tree_at(tree, "tool.pixi") ? read_pixi : read_pyproject)(listing, path, error);
}

/* In a folder the first file that lists a package counts. A named file takes the first row that
 * fits. */
static const struct file_format {
	const char *usual; /* its names in a project's folder */
	const char *names; /* the further patterns by which it is known */
	manifest_reader *read;
	/* For a lock file: what it is made from. */
	const char *manifests;
	manifest_reader *read_manifest;
	const char *renewal; /* the command, with DIR for the folder and FILE for the manifest */
} formats[] = {
	{ "uv.lock", "*.py.lock", read_uv_lock, "pyproject.toml", read_pyproject,
	  "uv lock --directory DIR" },
	{ "pixi.lock", "", read_pixi_lock, "pixi.toml pyproject.toml", read_pixi,
	  "pixi lock --manifest-path FILE" },
	{ "poetry.lock", "", read_poetry_lock, "pyproject.toml", read_pyproject,
	  "poetry lock --directory DIR" },
	{ "pdm.lock", "", read_pdm_lock, "pyproject.toml", read_pyproject,
	  "pdm lock --update-reuse --project DIR" },
	{ "pylock.toml", "pylock.*.toml", read_pylock, "pyproject.toml", read_pyproject, NULL },
	{ "conda-lock.yml", "*conda-lock.y*ml", read_conda_lock, "environment.yml environment.yaml",
	  read_environment_yml, NULL },
	{ "pixi.toml", "", read_pixi, NULL, NULL, NULL },
	{ "pyproject.toml", "*.toml", read_any_pyproject, NULL, NULL, NULL },
	{ "requirements.txt", "", read_requirements, NULL, NULL, NULL },
	{ "setup.cfg", "*.cfg", read_setup_cfg, NULL, NULL, NULL },
	{ "environment.yml environment.yaml", "*.yml|*.yaml", read_environment_yml, NULL, NULL,
	  NULL },
	{ "", "*.py", read_script, NULL, NULL, NULL },
	{ "requirements.in requirements-cuda.txt requirements-gpu.txt requirements/cuda.txt "
	  "requirements/gpu.txt requirements/requirements.txt requirements/base.txt "
	  "requirements/runtime.txt",
	  "*", read_requirements, NULL, NULL, NULL },
};

struct strlist manifest_files_in(struct machine *machine, const char *dir)
{
	struct strlist files = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		for_each (const char, name, strlist_split(formats[i].usual, " "))
			if (fs_exists(machine, path_join(dir, name)))
				list_add(&files, path_join(dir, name));
	for_each (const char, pattern,
	          STRLIST("requirements*.txt", "requirements/*.txt",
	                  "requirements/*/requirements.txt", "environment*.y*ml", "setup.py"))
		strlist_add_all_new(&files, fs_glob(machine, dir, pattern));
	return files;
}

bool manifest_count_text(struct package_listing *listing, const char *text, const char *file,
                         struct error *error)
{
	listing->size += strlen(text);
	for (const char *at = text; *at; listing->lines++) {
		at += strcspn(at, "\r\n");
		at += (*at != '\0') + str_starts(at, "\r\n");
	}
	if (listing->size > MAX_LIST)
		return fail(error, "with %s, the list is larger than the limit of %d MiB", file,
		            MAX_LIST / MIB);
	return listing->lines <= MAX_LIST_LINES ||
	       fail(error, "with %s, the list is longer than the limit of %d lines", file,
	            MAX_LIST_LINES);
}

const char *manifest_text(struct package_listing *listing, const char *path, struct error *error)
{
	const char *text = map_get(listing->texts, path);

	if (!text && !(text = fs_read_user_text(listing->machine, path, MAX_LIST, error)))
		return NULL;
	map_put(listing->texts, path, (void *)text);
	return manifest_count_text(listing, text, path, error) ? text : NULL;
}

/*
 * Most of a lock file lists wheels for other systems, one on each line, and parsing those takes
 * most of the time. The first of each list stays, to show that the package has wheels.
 */
static const char *without_foreign_wheels(const char *text, const char *processor)
{
	const char *own = str_fmt("_%s.", processor);
	struct strbuf kept = { 0 };
	bool follows_wheel = false;

	for (const char *end; *text; text = end + (*end == '\n')) {
		size_t length = (size_t)((end = strchrnul(text, '\n')) - text);
		const char *suffix = str_starts(text, "    {") && end[-1] == ','
		                             ? memmem(text, length, ".whl\"", 5)
		                             : NULL;
		const char *tag = suffix ? memrchr(text, '-', (size_t)(suffix - text)) : NULL;
		size_t tag_length = tag ? (size_t)(suffix + 1 - tag) : 0;

		if (!tag || !follows_wheel || str_starts(tag, "-any.") ||
		    (memmem(tag, tag_length, own, strlen(own)) && !str_starts(tag, "-macosx") &&
		     !str_starts(tag, "-musl")))
			strbuf_add_bytes(&kept, text, length);
		strbuf_add_char(&kept, '\n');
		follows_wheel = tag;
	}
	return strbuf_text(&kept);
}

json_t *manifest_tree(struct package_listing *listing, const char *path, struct error *error)
{
	json_t *tree = map_get(listing->trees, path);
	const char *text = tree ? NULL : manifest_text(listing, path, error);
	bool is_toml = str_matches(path, "*.toml|*.lock") && !str_ends(path, "pixi.lock");

	if (text && is_toml && str_ends(path, ".lock"))
		text = without_foreign_wheels(text, listing->markers.processor);
	if (text)
		map_put(listing->trees, path,
		        tree = (is_toml ? tree_from_toml : tree_from_yaml)(text, path, error));
	return tree;
}

json_t *manifest_tree_beside(struct package_listing *listing, const char *path, const char *name)
{
	return manifest_tree(listing, path_join(path_dir(path), name), NULL);
}

bool manifest_refuse(const char *path, const char *text, const char *example, struct error *error)
{
	return fail(error,
	            "%s: the dependency that starts with '%.20s' is not a requirement such as %s",
	            path, package_name_at(text), example);
}

/* The tidied keys of each object are kept, since a table is asked once for every dependency. */
json_t *member_named(const json_t *object, const char *name)
{
	struct map *known = pool_memory("members by tidy name", sizeof(struct map));
	const char *identity = str_fmt("%p", (const void *)object);
	struct map *members = map_get(known, identity);

	if (!members) {
		map_put(known, identity, members = NEW(struct map));
		for_each (const char, key, tree_keys(object, ""))
			map_put(members, package_name_tidy(key), json_object_get(object, key));
	}
	return map_get(members, name);
}

void add_tidy_names(struct strlist *list, struct strlist names)
{
	for_each (const char, name, names)
		list_add(list, package_name_tidy(name));
}

static struct package_listing *listing_for(const struct package_listing *blank, const char *path)
{
	struct package_listing *listing = COPY(blank);

	listing->file = path;
	return listing;
}

/* An override replaces whatever else is asked of its package. */
static void apply_overrides(struct package_listing *listing)
{
	struct strlist dropped = { 0 };

	for_each (const char, name, listing->dropped)
		strlist_add(&dropped, requirement_on(listing->overrides, name) ? NULL : name);
	listing->dropped = dropped;
	for_each (struct requirement, entry, listing->entries) {
		const struct requirement *override =
			listing->overrides.count ? requirement_on(listing->overrides, entry->name)
						 : NULL;

		entry->is_optional |= strlist_has(dropped, entry->name);
		if (override && !entry->url) {
			entry->spec = override->spec;
			entry->tag = override->tag;
		}
	}
}

static bool read_lock(struct manifest *manifest, const struct package_listing *blank,
                      const struct file_format *format, const char *path, struct error *error)
{
	manifest->locked = listing_for(blank, path);
	manifest->locked->is_complete = true;
	manifest->asked = listing_for(blank, path);
	if (!format->read(manifest->locked, path, error))
		return false;
	for_each (const char, name, strlist_split(format->manifests, " ")) {
		const char *source = path_join(path_dir(path), name);

		if (!fs_exists(blank->machine, source))
			continue;
		manifest->asked->file = source;
		if (!format->read_manifest(manifest->asked, source, error))
			return false;
		apply_overrides(manifest->asked);
		manifest->staleness = lock_staleness(manifest->locked, manifest->asked);
		break;
	}
	return true;
}

static const struct file_format *format_of(struct package_listing *listing, const char *path)
{
	const struct file_format *format = formats;
	const char *name = path_name(path);
	const char *text = map_get(listing->texts, path);

	/* A pipe has no name that tells. */
	if (!strchr(name, '.') &&
	    (str_has(text, "\ndependencies:") || str_starts(text, "dependencies:")))
		name = "environment.yml";
	while (!strlist_has(strlist_split(format->usual, " "), name) &&
	       !str_matches(name, format->names))
		format++;
	return format;
}

struct strlist manifest_renewal(const char *lock, const char *manifest)
{
	struct strlist words = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (str_eq(formats[i].usual, path_name(lock)))
			words = strlist_split(formats[i].renewal, " ");
	for (size_t i = 0; i < words.count; i++)
		words.items[i] = str_eq(words.items[i], "DIR")    ? path_dir(lock)
		                 : str_eq(words.items[i], "FILE") ? manifest
		                                                  : words.items[i];
	return words;
}

const char *manifest_lock_of(struct machine *machine, const char *manifest)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *lock = path_join(path_dir(manifest), formats[i].usual);

		if (strlist_has(strlist_split(formats[i].manifests, " "), path_name(manifest)) &&
		    fs_exists(machine, lock))
			return lock;
	}
	return NULL;
}

static bool read_files(struct manifest *manifest, const struct package_listing *blank,
                       struct strlist paths, struct error *error)
{
	*manifest = (struct manifest){ .asked = listing_for(blank, paths.items[0]) };
	for_each (const char, path, paths) {
		const struct file_format *format = format_of(manifest->asked, path);

		if (format->manifests && paths.count > 1)
			return fail(error,
			            "%s is a lock file, so it cannot be checked with other files",
			            path);
		if (format->manifests)
			return read_lock(manifest, blank, format, path, error);
		if (!format->read(manifest->asked, path, error))
			return false;
	}
	apply_overrides(manifest->asked);
	return true;
}

static bool lists_packages(const struct manifest *manifest)
{
	const struct package_listing *listing =
		manifest->locked ? manifest->locked : manifest->asked;

	for_each (struct requirement, entry, listing->entries)
		if (!entry->is_optional && !str_matches(entry->name, "python|pip"))
			return true;
	return listing->refusal || listing->remote.count;
}

/* A project whose packages are all in extras still counts, unless another file lists some. */
static bool read_folder(struct manifest *manifest, const struct package_listing *blank,
                        const char *dir, struct error *error)
{
	struct manifest fallback = { .asked = listing_for(blank, NULL) };
	const char *real = str_or(fs_real(blank->machine, dir), dir);
	const char *root = fs_exists(blank->machine, path_join(dir, "pyproject.toml"))
	                           ? workspace_around(blank, real)
	                           : NULL;

	if (root) {
		struct package_listing member = *blank;
		const char *lock = path_join(root, "uv.lock");

		member.member = real;
		return read_files(manifest, &member,
		                  STRLIST(fs_exists(blank->machine, lock)
		                                  ? lock
		                                  : path_join(root, "pyproject.toml")),
		                  error);
	}
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		for_each (const char, name, strlist_split(formats[i].usual, " ")) {
			if (!fs_exists(blank->machine, path_join(dir, name)))
				continue;
			if (!read_files(manifest, blank, STRLIST(path_join(dir, name)), error))
				return false;
			if (lists_packages(manifest))
				return true;
			if (!fallback.asked->file && manifest->asked->known_extras.count)
				fallback = *manifest;
		}
	}
	*manifest = fallback;
	return true;
}

static bool check_choices(struct strlist chosen, struct strlist known, const char *kind,
                          const char *file, struct error *error)
{
	for_each (const char, name, chosen)
		if (!strlist_has(known, name))
			return fail(error, "%s has no %s named %s%s%s", file, kind, name,
			            known.count ? "; it has " : "", strlist_enumerate(known));
	return true;
}

static bool finish(struct manifest *manifest, struct error *error)
{
	struct package_listing *asked = manifest->asked;
	struct package_listing *locked = manifest->locked;

	indexes_add_users(&asked->indexes, asked->machine);
	for_each (const char, file,
	          locked ? (struct strlist){ 0 } : asked->indexes.constraint_files)
		if (str_has(file, "://"))
			list_add(&asked->remote, "pip's setting `constraint`");
		else if (!read_constraints(asked, file, error))
			return false;
	if (locked) {
		strlist_add_all_new(&asked->known_extras, locked->known_extras);
		strlist_add_all_new(&asked->known_groups, locked->known_groups);
		asked->python_spec = str_or(asked->python_spec, locked->python_spec);
		locked->indexes = asked->indexes;
	}
	return check_choices(asked->markers.extras, asked->known_extras, "extra", asked->file,
	                     error) &&
	       check_choices(asked->markers.groups, asked->known_groups, "group", asked->file,
	                     error);
}

bool manifest_read(struct manifest *manifest, const struct package_listing *blank,
                   struct strlist paths, struct error *error)
{
	bool is_folder = paths.count == 1 && !map_get(blank->texts, paths.items[0]) &&
	                 fs_is_dir(blank->machine, paths.items[0]);

	return (is_folder ? read_folder(manifest, blank, paths.items[0], error)
	                  : read_files(manifest, blank, paths, error)) &&
	       (!manifest->asked->file || finish(manifest, error));
}
