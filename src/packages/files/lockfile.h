/*
 * Lock files. Each reader adds the packages that an install for the listing's Python, processor,
 * extras and groups would take, each with the wheel that suits there.
 */
#ifndef CUDACFG_LOCKFILE_H
#define CUDACFG_LOCKFILE_H

#include "packages/files/manifest.h"

manifest_reader read_uv_lock, read_pylock, read_poetry_lock, read_pdm_lock, read_pixi_lock,
	read_conda_lock;

/* Why the lock does not match what its manifest asks for, as a clause; or NULL. */
const char *lock_staleness(const struct package_listing *locked,
                           const struct package_listing *asked);

/* For the parts of this module: one package, as a lock file describes it. */
struct locked_package {
	const char *name, *version;
	const char *marker;     /* or NULL */
	const char *index;      /* NULL for the usual one */
	bool is_direct;         /* its files are on no index */
	struct tree_list files; /* each with a "url", "path", "file" or "name" */
	bool has_source;
	bool may_be_for_others; /* the lock has no markers, so its files tell */
	struct strlist depends;
};

bool lock_add(struct package_listing *listing, const struct locked_package *package,
              struct error *error);

/* The address or the name of one of those files; "" if it has none. */
const char *lock_address_of(const json_t *file);

/* The packages that the requirements name, other than those of extras. */
struct strlist lock_names_in(struct strlist requirements);

/* Fails for a format of a later major version than `newest`. */
bool lock_check_version(const char *path, const json_t *version, int newest, struct error *error);

#endif
