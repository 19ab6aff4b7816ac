/* The files of data/ and templates/, and the tracer, compiled into the program by build-aux/embed.
 */
#ifndef CUDACFG_ASSET_H
#define CUDACFG_ASSET_H

#include <stddef.h>

struct asset {
	const char *name; /* "data/cuda.cfg" */
	const char *text;
	size_t size;          /* without the NUL that follows */
	const char *checksum; /* in digits */
};

/* Ends with a NULL name. */
extern const struct asset assets[];

/* Asking for an asset that is not there is a bug, and aborts. */
const struct asset *asset_named(const char *name);
const char *asset_text(const char *name);

#endif
