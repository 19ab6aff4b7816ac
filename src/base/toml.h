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

#ifdef __cplusplus
}
#endif

#endif
