/* Dotted versions, and ranges of them in conda's spelling. */
#ifndef CUDACFG_VERSION_H
#define CUDACFG_VERSION_H

#include "base/error.h"

enum {
	VERSION_PARTS = 4
};

/* The characters of the comparisons in a requirement such as "torch>=2.4". */
#define SPEC_OPERATORS "<>=!~"

/* A count of 0 means unknown. Parts past the count are 0. */
struct version {
	int part[VERSION_PARTS];
	int count;
};

/* The version that the text starts with; unknown for NULL or if it starts with none. */
struct version version_parse(const char *text);
struct version version_first(struct version version, int parts);

/* "12.9.1", or NULL if unknown. */
const char *version_text(struct version version);
/* The same for messages, where an unknown version reads "?". */
const char *version_label(struct version version);

int version_compare(struct version a, struct version b);
/* Whether both are known and have the same first `parts` parts. */
bool version_agrees(struct version a, struct version b, int parts);
/*
 * Whether they differ within their first `parts` parts. Only parts that both have are compared, so
 * 12 does not differ from 12.9, though the two do not agree in two parts either.
 */
bool version_differs(struct version a, struct version b, int parts);

/* `sure` with the further parts of `more`, if the two agree. */
struct version version_refine(struct version sure, struct version more);

/* CUDA_VERSION and CUDART_VERSION: 12090 is 12.9. */
struct version version_from_cuda(long packed);
/* CUDNN_VERSION and cuBLAS's: 8907 is 8.9.7, and 91002 is 9.10.2. */
struct version version_from_library(long packed);

/*
 * A spec is a prefix ("12", "12.*") or a comparison (>=, >, <=, <, ==, !=, ~=), or several of
 * them joined by "," (and) and "|" (or). An unknown version matches no spec, and an invalid spec
 * matches no version.
 */
bool version_spec_check(const char *spec, struct error *error);
bool version_matches(struct version version, const char *spec);

#endif
