/*
 * Asking the real installers what they would install: uv for wheels, and micromamba, mamba or conda
 * for conda's packages.
 *
 * No installer is safe on a stranger's files through its options alone. So none is shown the
 * project: each gets only names, versions and addresses, in an empty folder.
 */
#ifndef CUDACFG_RESOLVER_H
#define CUDACFG_RESOLVER_H

#include "base/child.h"
#include "packages/listing.h"

struct resolver {
	/* The caller sets these. */
	struct machine *machine;
	const char *project_dir;    /* no program in it is started; may be NULL */
	const char *driver;         /* the target's version, or NULL */
	struct version driver_cuda; /* the CUDA that it supports, or unknown */
	const char *forbidden;      /* why nothing may be started, as a clause; or NULL */

	bool keeps_nothing;  /* uv gets a cache among the scratch files */
	const char *purpose; /* a line for stderr in place of the usual one; may be NULL */

	const char *scratch; /* made on demand; it holds off interrupts until resolver_end() */
	int folders;
	struct map fetched; /* for the caller, by a release's requirement; it lasts until
	                       resolver_end() */
};

/* Exactly one member is set. The texts are clauses, without secrets. */
struct resolution {
	struct package_listing *exact;
	const char *conflict; /* the installer's words on why there is no solution */
	const char *failure;  /* why the installer could not be asked, or did not answer */
};

/* `preferred` may be NULL. Its versions are kept where they fit, as an installer keeps a lock's. */
struct resolution resolver_resolve(struct resolver *resolver, const struct package_listing *asked,
                                   const struct package_listing *preferred);

/* Whether conda could install those into an environment. If so, no member is set. */
struct resolution resolver_try_conda(struct resolver *resolver,
                                     const struct package_listing *target, const char *prefix,
                                     struct strlist specs);

/* The names of those pinned entries for which the indexes have no wheel. */
struct strlist resolver_lacks(struct resolver *resolver, const struct package_listing *listing,
                              struct requirement_list entries);

/*
 * After a resolve, from uv's cache: the releases of an entry's package, the newest first, without
 * pre-releases. Some may have no wheel for the target.
 */
struct strlist resolver_releases(struct resolver *resolver, const struct package_listing *listing,
                                 const struct requirement *entry);

/* From the cache too: whether the entry's releases all need a later Python than that. */
bool resolver_needs_later_python(struct resolver *resolver, const struct package_listing *listing,
                                 const struct requirement *entry, struct version python);

/*
 * Each has the installer download packages of an exact listing into its cache, and returns a folder
 * with their files: a site-packages for wheels. On failure, NULL and a clause in `error`.
 */
const char *resolver_fetch_wheels(struct resolver *resolver, const struct package_listing *exact,
                                  struct requirement_list entries, struct error *error);
const char *resolver_fetch_conda(struct resolver *resolver, const struct package_listing *exact,
                                 const struct requirement *entry, struct error *error);

/* Why only what is in uv's cache can be asked for, if even that, as a clause; or NULL. */
const char *resolver_offline(const struct resolver *resolver);

/* Removes the scratch files, and with them the folders of fetched wheels. */
void resolver_end(struct resolver *resolver);

/* The rest is for the parts of this module. */

enum {
	RESOLVE_SECONDS = 600,
	SILENT_SECONDS = 60, /* a resolver that prints nothing for this long is taken to hang */
	FETCH_SECONDS = 3600,
};

/* A new, empty folder; or NULL. */
const char *resolver_folder(struct resolver *resolver, struct error *error);

/* The first of those programs that is installed with cudacfg or on PATH, and may be trusted. */
const char *resolver_program(const struct resolver *resolver, struct strlist names);

const char *resolver_python(const struct resolver *resolver);

/* What those packages without a wheel ask for, as far as that can be read. */
struct requirement_list resolver_needs_of(struct resolver *resolver,
                                          const struct package_listing *asked,
                                          struct requirement_list sources);

/* Why a run failed, as a clause that quotes `words`, which may be NULL. After a run that hung
 * or was interrupted, nothing more is started. */
const char *resolver_failure(struct resolver *resolver, const char *tool,
                             const struct child_result *result, const char *words);

/* Each adds to `exact`, which has the target's Python. On failure they fill in the resolution. */
bool resolve_conda(struct resolver *resolver, const struct package_listing *asked,
                   struct package_listing *exact, struct resolution *resolution);
bool resolve_wheels(struct resolver *resolver, const struct package_listing *asked,
                    const struct package_listing *preferred, struct package_listing *exact,
                    struct resolution *resolution);

#endif
