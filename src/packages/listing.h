/*
 * A listing is a set of packages that are not installed yet, with what steers their installer.
 * Every kind of dependency file is read into one, and so is a resolver's answer.
 */
#ifndef CUDACFG_LISTING_H
#define CUDACFG_LISTING_H

#include "host/machine.h"
#include "packages/indexes.h"
#include "packages/marker.h"
#include "packages/requirement.h"

/* The names that show a list to be for pip and not for conda. */
#define ONLY_ON_PYPI "torch|nvidia_*_cu1[0-9]|cupy_cuda*|onnxruntime_gpu"

struct package_listing {
	/* The caller sets these. */
	struct machine *machine;
	struct marker_values markers; /* with the extras and groups that the user asks for */
	struct version glibc;         /* of the target */
	struct map *texts, *trees;    /* by path: each file is read and parsed once */
	const char *member; /* the real folder of the workspace's member that is meant; or NULL */
	bool reads_all;     /* the extras and groups that the tool locks with the chosen ones */

	const char *file;                /* the main one */
	struct requirement_list entries; /* constraints are optional */
	struct requirement_list overrides;
	struct strlist dropped; /* the names that the project takes out of every dependency */
	bool is_complete;  /* it pins every package that will be installed, as a lock file does */
	bool was_resolved; /* a resolver has made it complete */
	bool locks_more;   /* its tool resolves further extras or groups together with these */
	bool has_indexes;  /* it is a lock that records the index of each package */
	bool is_likely_cached; /* a resolver has just looked at its packages, so the cache may do */
	struct index_settings indexes;

	const char *python_spec;    /* the Pythons that it allows, or NULL */
	struct strlist channels;    /* of conda */
	const char *conda_platform; /* "linux-64", if an export states it */
	const char *conda_cuda;     /* the CUDA that pixi solves for, "" for none; else NULL */

	struct strlist own_names;    /* the project's own packages */
	struct strlist direct_names; /* what they depend on, if a lock file tells */
	struct strlist known_extras, known_groups;
	const char *refusal; /* why its installer refuses it for this target, or NULL */
	bool lacks_wheel;    /* that is the reason, so another Python may do */

	struct strlist
		unread; /* the places of what names no package, such as a folder with setup.py */
	struct strlist remote;          /* the places that include a URL */
	struct strlist ignored_options; /* the places where an index follows a requirement */
	struct map undecided; /* a name -> the place of its marker, if that may or may not hold */
	size_t for_others;    /* the lines whose markers do not hold */

	/* What has been read, for the limits. */
	struct map files;
	struct map mentions; /* a package's name -> the number of its terms */
	struct map answers;  /* a marker -> its enum truth */
	size_t size, lines;
};

/* Adds the entry if its marker holds. `place` is "FILE:LINE" or "FILE", for messages. */
bool listing_add(struct package_listing *listing, struct requirement *entry, const char *place,
                 struct error *error);

/* A NULL or empty marker holds. For one that cannot be read, this sets `error` too. */
enum truth listing_marker_holds(struct package_listing *listing, const char *marker,
                                const char *place, struct error *error);

/* "linux-64" */
const char *listing_conda_platform(const struct package_listing *listing);

/* The entries from the constraints of the user's own settings, which are no part of the project. */
struct requirement_list listing_users_limits(const struct package_listing *listing);

/* The first that installs a package of that name, or NULL. */
const struct requirement *listing_entry(const struct package_listing *listing, const char *name);

/* A requirement in pip's syntax or else in conda's, with its tag set apart. NULL if it is none. */
struct requirement *entry_parse(const char *text);

/* The same for conda's syntax alone. */
struct requirement *entry_parse_conda(const char *text);

/* For the address of a wheel or a conda package, or one that ends in #egg=NAME; else NULL. */
struct requirement *entry_at(const char *address);

/* NULL if the name or the version is invalid. */
struct requirement *entry_pinned(const char *name, const char *version);

/* As its installer takes it: "jax[cuda12]==0.10.2" or "pytorch=2.5.1=cuda*". */
const char *entry_text(const struct requirement *entry);

/* Whether the installer has to build it. */
bool entry_is_source(const struct requirement *entry);

/* The one version that it allows, with its tag; or NULL. */
const char *entry_version(const struct requirement *entry);

/* A set: the names, and all that those depend on in an exact listing. */
struct map listing_closure(const struct package_listing *listing, struct strlist names);

#endif
