/* Environment markers of PEP 508, such as `sys_platform == "linux"`, for CPython on Linux. */
#ifndef CUDACFG_MARKER_H
#define CUDACFG_MARKER_H

#include "base/error.h"
#include "base/list.h"
#include "base/truth.h"
#include "base/version.h"

/* What a marker can ask about. A value that is NULL or unknown makes its comparisons POSSIBLY. */
struct marker_values {
	const char *processor;
	struct version python; /* with two parts or three */
	const char *kernel_release, *kernel_version;
	const char *extra; /* "" if none is requested */
	/* A project can have several at once. The names are tidied. */
	struct strlist extras, groups;
	bool has_sets; /* the variables `extras` and `dependency_groups` of pylock.toml exist */
};

/* The answer for a marker that cannot be read is POSSIBLY, with a clause on why in `error`. */
enum truth marker_holds(const char *text, const struct marker_values *values, struct error *error);

#endif
