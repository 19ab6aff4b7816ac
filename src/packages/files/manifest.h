/*
 * Reading a project's dependency files into listings. A manifest says what the project asks for,
 * and a lock file what an installer has made of that. Nothing in the project is run.
 */
#ifndef CUDACFG_MANIFEST_H
#define CUDACFG_MANIFEST_H

#include "base/tree.h"
#include "packages/listing.h"

struct manifest {
	struct package_listing *asked;  /* empty if a lock file stands alone */
	struct package_listing *locked; /* or NULL */
	const char *staleness;          /* why the lock is out of date, as a clause; or NULL */
};

/*
 * Reads the files, or for one folder the best of its files. `blank` has the members that the
 * caller sets. For a folder without such a file, `asked->file` is NULL.
 */
bool manifest_read(struct manifest *manifest, const struct package_listing *blank,
                   struct strlist paths, struct error *error);

/* The files in a folder that may list its dependencies, in no particular order. */
struct strlist manifest_files_in(struct machine *machine, const char *dir);

/* The lock file that lies beside a manifest, or NULL; and the command that renews it, if one is
 * known. */
const char *manifest_lock_of(struct machine *machine, const char *manifest);
struct strlist manifest_renewal(const char *lock, const char *manifest);

/* Whether a listing from a pyproject.toml is that of a project of "poetry" or of "pdm". */
bool manifest_is_for(const char *tool, const struct package_listing *asked);

/* Whether the file is a Python script with its dependencies in a comment, as in PEP 723. */
bool manifest_is_script(struct machine *machine, const char *path);

/* The rest is for the parts of this module, and for lockfile.h. */

/* Each adds one file to the listing. */
typedef bool manifest_reader(struct package_listing *listing, const char *path,
                             struct error *error);
manifest_reader read_requirements, read_constraints, read_pyproject, read_setup_cfg, read_script,
	read_environment_yml, read_pixi;

/* Counts a text against the limits. */
bool manifest_count_text(struct package_listing *listing, const char *text, const char *file,
                         struct error *error);

/* These do that for the file. A tree is TOML unless the name says YAML. */
const char *manifest_text(struct package_listing *listing, const char *path, struct error *error);
json_t *manifest_tree(struct package_listing *listing, const char *path, struct error *error);

/* The same for a file beside `path`, or NULL if that is absent or faulty. */
json_t *manifest_tree_beside(struct package_listing *listing, const char *path, const char *name);

/* Adds lines in the syntax of a requirements file, as if they stood in `path`. */
bool add_requirement_lines(struct package_listing *listing, const char *text, const char *path,
                           struct error *error);

/* Adds what the project in a folder needs as a dependency, with those extras. */
bool add_local_project(struct package_listing *listing, const char *dir, struct strlist extras,
                       const char *place, struct error *error);

bool add_setup_cfg(struct package_listing *listing, const char *path, struct strlist extras,
                   struct error *error);

/* Fails for a dependency that is no requirement. Only its start is quoted. */
bool manifest_refuse(const char *path, const char *text, const char *example, struct error *error);

/* The member whose key is that name when tidied, or NULL. */
json_t *member_named(const json_t *object, const char *name);

/* Adds each of the names, tidied. */
void add_tidy_names(struct strlist *list, struct strlist names);

/* The groups that the project's own tool installs, and those that the user asks for. */
struct strlist groups_to_install(const struct package_listing *listing, const json_t *pyproject);

/* A pyproject.toml that is being read. */
struct pyproject {
	struct package_listing *listing;
	const char *path;
	const json_t *tree;
	int depth; /* of extras that refer to other extras */
};

const char *pyproject_dir(const struct pyproject *project);

/* The folder of the uv workspace that the folder is a member of, or NULL. */
const char *workspace_around(const struct package_listing *blank, const char *dir);

/* The folders of its workspace. */
struct strlist pyproject_members(const struct pyproject *root);

/* False if only a build could tell them. */
bool pyproject_states_dependencies(const json_t *tree);

/* One of its requirements; or NULL. */
struct requirement *pyproject_entry(const struct pyproject *project, const char *text,
                                    struct error *error);

/* Applies a table such as { git = ... } or { path = ... }, if any, and adds the entry. */
bool add_from_source(const struct pyproject *project, struct requirement *entry,
                     const json_t *source, struct error *error);

/* Adds [project]'s dependencies, with those extras and groups. */
bool add_pyproject(const struct pyproject *project, struct strlist extras, struct strlist groups,
                   struct error *error);

/* Adds a table of Poetry's dependencies. `optional_ones` names those of the chosen extras. */
bool add_poetry_table(const struct pyproject *project, const json_t *table,
                      struct strlist optional_ones, struct error *error);
void add_poetry_indexes(struct index_settings *settings, const json_t *pyproject);

/* "^1.2 || ~2.0" as a spec. */
const char *poetry_spec(const char *constraint);

#endif
