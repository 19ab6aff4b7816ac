/*
 * Finding many literal texts in one pass. A key matches whatever the case of its letters, and
 * whatever the spaces and the punctuation between its words: "nvcc fatal : Unknown" also matches
 * "nvcc fatal: unknown". Underscores and slashes do count, and so does what stands at a key's ends.
 */
#ifndef CUDACFG_KEYS_H
#define CUDACFG_KEYS_H

#include "base/pattern.h"

enum {
	KEY_LEAST_LENGTH =
		4 /* a key without so long a word has to start exactly as it is written */
};

struct keys;

struct keys *keys_new(void);
void keys_add(struct keys *keys, const char *text, void *owner);

struct key_scan {
	const struct keys *keys;
	const char
		*text; /* its first byte belongs to no key, and eight bytes past its end are read */
	size_t length;
	void (*found)(void *owner, struct extent place, void *context);
	void *context;
};

/* Finds each key once, as the parts of a text are scanned in turn. */
void keys_scan(const struct key_scan *scan, struct extent part);

#endif
