/* Lists of packages that are not installed yet: requirements files, and conda's lists. */
#ifndef CUDACFG_LISTING_H
#define CUDACFG_LISTING_H

#include "scan/python/metadata.h"

struct entry {
	const char *name;      /* in the form of struct package */
	const char *written;   /* the name as the list has it */
	const char *spec;      /* without spaces or a tag; "" for any version */
	const char *tag;       /* "cu126" for +cu126, or NULL */
	struct strlist extras; /* in the form of names */
	const char *build;     /* conda's build string, which may be empty; NULL for a wheel */
	bool is_constraint;    /* it limits the package, and does not ask for it */
	bool is_file;          /* it is named by its address */
	bool is_source;        /* a folder or a repository, of which nothing is known */
};

LIST_OF(entry_list, struct entry);

struct package_listing {
	/* The caller sets these. */
	struct machine *machine;
	const char *processor; /* for markers */
	struct version python; /* for markers */

	struct entry_list entries;
	const char *index;            /* in place of PyPI, or NULL */
	struct strlist extra_indexes; /* and places to find links */
	struct strlist unread;      /* "FILE:LINE" of each that names no package, such as `-e .` */
	size_t for_others;          /* the lines whose markers do not hold */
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

/* One requirement, without a marker. NULL if the text is none. */
struct entry *entry_parse(const char *text);

/* "torch>=2.4+cu126", for messages. */
const char *entry_label(const struct entry *entry);

#endif
