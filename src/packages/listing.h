/* Lists of packages that are not installed yet: requirements files, and conda's lists. */
#ifndef CUDACFG_LISTING_H
#define CUDACFG_LISTING_H

#include "host/machine.h"
#include "packages/marker.h"
#include "packages/requirement.h"

struct package_listing {
	/* The caller sets these. */
	struct machine *machine;
	struct marker_values markers;

	struct requirement_list entries; /* constraints are optional */
	const char *index;               /* in place of PyPI, or NULL */
	struct strlist extra_indexes;    /* and places to find links */
	struct strlist unread; /* "FILE:LINE" of each that names no package, such as `-e .` */
	struct strlist remote; /* the same for each include of a URL */
	struct map undecided; /* a name -> "FILE:LINE" of its marker, if that may or may not hold */
	size_t for_others;    /* the lines whose markers do not hold */
	const char *conda_platform; /* "linux-64", if an export states it */

	/* What has been read, for the limits. */
	struct map files;
	struct map mentions; /* a package's name -> the number of its terms */
	struct map added;    /* a set of lines, so that one which is repeated counts once */
	size_t size, lines;
};

/* Adds a file's text, and the files that it includes. Those are relative to `name`'s folder. */
bool listing_add_text(struct package_listing *listing, const char *text, const char *name,
                      struct error *error);

/* A requirement in pip's syntax or else in conda's, with its tag set apart. NULL if it is none. */
struct requirement *entry_parse(const char *text);

/* Whether it is a folder or a repository, of which no version is known. */
bool entry_is_source(const struct requirement *entry);

#endif
