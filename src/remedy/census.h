/*
 * A census lists files, folders and links of the host as they are at one moment: either all that
 * belongs to an environment, or some single files. It can be kept in a file.
 *
 * Not part of an environment are other mounts, environments nested in it, conda's envs/ and pkgs/,
 * and the hidden folders at its top, such as .git and cudacfg's own.
 */
#ifndef CUDACFG_CENSUS_H
#define CUDACFG_CENSUS_H

#include <sys/stat.h>

#include "base/error.h"
#include "base/list.h"
#include "base/map.h"

struct census_entry {
	const char *path; /* below the prefix; absolute for a single file */
	mode_t mode;      /* with the type */
	uid_t owner;
	gid_t group;
	off_t size;
	struct timespec modified;
	const char *target; /* of a link; else "" */
	size_t number;      /* its place in the census */
};

struct census {
	const char *prefix;                                      /* NULL for single files */
	LIST_OF(census_entry_list, struct census_entry) entries; /* a folder before its content */
	struct map by_path;
	struct strlist foreign; /* what was left out as not part of the environment; not kept */
};

/* These three return NULL on failure. A single file that does not exist is left out. */
struct census *census_of_prefix(const char *prefix, struct error *error);
struct census *census_of_files(struct strlist paths, struct error *error);
/* It refuses a census with a path that could lead out of the prefix. `prefix` may be NULL. */
struct census *census_read(const char *file, const char *prefix, struct error *error);

/* A new one, of the same environment or files. */
struct census *census_renew(const struct census *census, struct error *error);

/* The file appears whole or not at all. */
bool census_write(const struct census *census, const char *file, struct error *error);

/* NULL if there is none. */
const struct census_entry *census_find(const struct census *census, const char *path);

const char *census_full_path(const struct census *census, const struct census_entry *entry);

/* Whether the two agree in type, and in size and time or in target. Either may be NULL. */
bool census_entries_agree(const struct census_entry *old, const struct census_entry *new);

/* The same for a file, by its status. */
bool census_entry_describes(const struct census_entry *entry, const struct stat *status);

#endif
