/* The bridge to toml++, which is C++. The rest of the program uses tree.h. */
#ifndef CUDACFG_TOML_H
#define CUDACFG_TOML_H

#include <jansson.h>

#ifdef __cplusplus
extern "C" {
#endif

struct toml_failure {
	size_t line;
	char cause[200];
};

/* The caller owns the result. NULL on failure. */
json_t *toml_to_json(const char *text, struct toml_failure *failure);

enum toml_kind {
	TOML_OTHER,
	TOML_TEXT,
	TOML_ARRAY,
	TOML_TABLE,
};

/* Both count from 1. */
struct toml_position {
	size_t line, column;
};

struct toml_node {
	enum toml_kind kind;
	const char *key;  /* NULL for an item of an array, and for the whole */
	const char *text; /* of TOML_TEXT */
	struct toml_position key_begin, begin, end;
};

/* Visits each value before those in it, which get as `parent` what the visit has returned. */
typedef void *toml_visitor(void *parent, const struct toml_node *node);
void toml_walk(const char *text, toml_visitor *visit, void *parent);

#ifdef __cplusplus
}
#endif

#endif
