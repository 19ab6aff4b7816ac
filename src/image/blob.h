/*
 * Turning stored layers into plain tar files, and checking their digests.
 *
 * A plain one is used where it lies. A compressed one goes into a scratch file that has no name, so
 * the kernel frees it however cudacfg ends. The work is done in child processes, one on each core.
 */
#ifndef CUDACFG_BLOB_H
#define CUDACFG_BLOB_H

#include "host/machine.h"

enum packing {
	PACKED_PLAIN,
	PACKED_GZIP,
	PACKED_ZSTD,
	PACKED_OTHERWISE, /* by bzip2 or xz, which no engine writes */
};

struct blob {
	const char *name;     /* for messages: "layer 3 of 12" */
	struct fs_file file;  /* as it is stored; it may be a pipe */
	const char *digest;   /* "sha256:..." of those bytes, or NULL */
	struct fs_file plain; /* the result */
};

LIST_OF(blob_list, struct blob);

/* Shows a line that the next one replaces; NULL clears it. */
typedef void status_printer(const char *text);

enum packing packing_of(const char *start, size_t length);
enum packing blob_packing(const struct blob *blob);

/* `host` is for the place of the scratch files. */
bool blobs_unpack(struct machine *host, struct blob_list blobs, status_printer *show,
                  struct error *error);

/* False only if the digest is a SHA-256, and is not that of the bytes. */
bool digest_matches(const char *digest, const char *bytes, size_t length);

/* The rest is for blob_work.c. Each runs in a child. It prints its progress, or else its error. */

/* Two numbers follow: the bytes that it has read and written since the last such line. */
#define PROGRESS "progress "

int blob_inflate(const struct blob *blob);
int blob_verify(const struct blob *blob);

#endif
