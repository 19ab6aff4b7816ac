/* What a package asks of others, by its METADATA or its record in conda-meta. */
#ifndef CUDACFG_METADATA_H
#define CUDACFG_METADATA_H

#include "scan/python/python.h"

struct requirement {
	const char *name; /* in the form of struct package */
	const char *spec; /* as written, without spaces: "==9.1.0.70", or "" for any version */
	bool is_optional; /* it belongs to an extra, or only constrains */
};

LIST_OF(requirement_list, struct requirement);

void requirement_add(struct requirement_list *list, const char *name, const char *spec);

/* Whether an environment marker holds on Linux. What is not known is taken to hold. */
bool marker_applies(const char *text, const char *processor, struct version python);

/* Why it cannot be read, as a clause; or NULL. */
const char *marker_flaw(const char *text);

/* Those that apply to that Python. For what conda installed, conda's own record counts. */
struct requirement_list package_requirements(const struct inventory *inventory,
                                             const struct python *python,
                                             const struct package *package);

/* The first for a package of that name, spelt in any way; or NULL. */
const struct requirement *requirement_on(struct requirement_list requirements, const char *name);

/* The installed packages that ask for that one, also as an extra. This reads every METADATA. */
struct package_list packages_needing(const struct inventory *inventory, const struct python *python,
                                     const char *name);

/* A spec that cannot be read allows any version. */
bool requirement_allows(const struct requirement *requirement, const char *version);

/* A requirement on that name that refuses the version, unless another allows it; or NULL. */
const struct requirement *requirement_broken(struct requirement_list requirements, const char *name,
                                             const char *version);

/* As an installer takes it: "nvidia-nccl-cu12==2.20.5". */
const char *requirement_text(const struct requirement *requirement);

#endif
