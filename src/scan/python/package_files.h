/* The shared libraries and the modules that belong to a package. */
#ifndef CUDACFG_PACKAGE_FILES_H
#define CUDACFG_PACKAGE_FILES_H

#include "scan/python/python.h"

struct listed_library {
	const char *path;
	const struct package *package;
	long size;        /* as recorded; 0 if it is not */
	const char *hash; /* the same; "" if it is not */
};

LIST_OF(listed_library_list, struct listed_library);

/* Those in its record, which may be gone; and those in the folders of an editable install. */
struct listed_library_list package_libraries(struct machine *machine, const struct python *python,
                                             const struct package *package);

/* What users import it as: the modules that are named like it, or else all its public ones. */
struct strlist package_modules(struct machine *machine, const struct python *python,
                               const struct package *package);

/* Whether a source of it imports an installed framework at the margin. It may read them all. */
bool package_imports_framework(struct machine *machine, const struct python *python,
                               const struct package *package);

#endif
