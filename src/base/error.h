/*
 * The rule for errors: a function that can fail takes a `struct error *` last, and returns false
 * or NULL after putting a whole sentence there that names the path and the cause. Only cli/ prints
 * it. A caller that does not care why may pass NULL.
 *
 * What is wrong with the machine is not an error but a finding (remedy/finding.h).
 */
#ifndef CUDACFG_ERROR_H
#define CUDACFG_ERROR_H

#include "base/str.h"

struct error {
	const char *message;
};

/* Both return false, so that `return fail(...)` ends a function. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* "cannot ACTION PATH: " and the text of errno. */
bool fail_errno(struct error *error, const char *action, const char *path);

#endif
