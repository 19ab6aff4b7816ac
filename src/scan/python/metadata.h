/* What an installed package asks of others, by its METADATA or its record in conda-meta. */
#ifndef CUDACFG_METADATA_H
#define CUDACFG_METADATA_H

#include "packages/marker.h"
#include "packages/requirement.h"
#include "scan/python/python.h"

/* The values for markers on this machine, with no extra. `python` may be NULL. */
struct marker_values marker_values_of(const struct inventory *inventory,
                                      const struct python *python);

/*
 * Those that apply to that Python; those of an extra are optional. For what conda installed,
 * conda's own record counts.
 */
struct requirement_list package_requirements(const struct inventory *inventory,
                                             const struct python *python,
                                             const struct package *package);

/* The names in them, and in those that do not apply. This is much quicker than to parse them. */
struct strlist package_mentions(const struct inventory *inventory, const struct python *python,
                                const struct package *package);

/*
 * Whether one of the requirements limits a package that is installed. That of an extra does only if
 * the extra is named after a framework, as transformers[torch] is, since that says which releases
 * work.
 */
bool requirement_is_binding(const struct requirement *requirement);

/* The installed packages that ask for that one, also as an extra. This reads every METADATA. */
struct package_list packages_needing(const struct inventory *inventory, const struct python *python,
                                     const char *name);

#endif
