/*
 * What a container of an image would start. The words of its entry point and command are followed
 * through wrappers and shell scripts as far as their text tells. Nothing is run.
 */
#ifndef CUDACFG_ENTRY_POINT_H
#define CUDACFG_ENTRY_POINT_H

#include "image/image.h"

struct entry_point {
	/* The interpreters and environments that it leads to, in that order; and the other ELF
	 * programs. */
	struct strlist pythons, programs;
	const char *missing;  /* its first word, if the image has no such program; or NULL */
	const char *computed; /* a search path that only a run would tell; or NULL */
	bool is_cut_short;    /* by a limit */
	struct map setters;   /* a variable -> the script that sets it */
};

/* This also gives the image's machine the variables that its scripts plainly set. */
struct entry_point entry_point_of(const struct image *image);

/* The folders of every Python environment in a machine's files. */
struct strlist pythons_anywhere(struct machine *machine);

#endif
