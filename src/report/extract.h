/* Finds the reports in one sender's text: alone, in JSON arrays, or among other output. */
#ifndef CUDACFG_EXTRACT_H
#define CUDACFG_EXTRACT_H

#include <jansson.h>
#include <stdbool.h>

enum {
	MAX_REPORT_VALUES = 200000, /* a real one has some hundreds */
	MIN_BYTES_PER_VALUE = 8,    /* and 15 to 30 bytes for each */
};

/* Set `at` to the text, and the rest to zero. */
struct extractor {
	const char *at;
	bool is_in_array;
};

struct extract {
	json_t *report; /* the caller's to release; NULL where there is a problem */
	const char *problem;
	const char *hostname; /* or NULL */
	bool is_fragment; /* it does not start as a report, so may be the rest of a broken one */
};

/* The next report, or what is in its place. Passes over other text; false at the end. */
bool extract_next(struct extractor *extractor, struct extract *extract);

#endif
