/* The files of data/ and templates/, compiled into the program by build-aux/embed. */
#ifndef CUDACFG_ASSET_H
#define CUDACFG_ASSET_H

struct asset {
	const char *name; /* "data/cuda.cfg" */
	const char *text;
};

/* Ends with a NULL name. */
extern const struct asset assets[];

/* Asking for an asset that is not there is a bug, and aborts. */
const char *asset_text(const char *name);

#endif
