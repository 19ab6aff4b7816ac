/* Unified diffs, for --dry-run. */
#ifndef CUDACFG_UNIDIFF_H
#define CUDACFG_UNIDIFF_H

/* The diff that turns `old` into `new`; "" if they are equal. */
const char *unified_diff(const char *old, const char *new, const char *old_name,
                         const char *new_name);

#endif
