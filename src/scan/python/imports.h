/* What importing a module goes on to import, read from its source as text. */
#ifndef CUDACFG_IMPORTS_H
#define CUDACFG_IMPORTS_H

#include "scan/python/python.h"

/* An import is sure if it stands at the start of a line, outside any try, if or def. */
struct import_trace {
	struct map files; /* a set: its own that are surely imported; if absent, without a suffix */
	struct strlist modules; /* the other packages that are, in order */
	bool loads_libraries;   /* it opens some by itself, as through ctypes */
	bool shares_symbols;    /* and asks for RTLD_GLOBAL */
};

/* `module` may have dots. One that is not installed has an empty trace. */
const struct import_trace *trace_import(struct machine *machine, const struct python *python,
                                        const char *module);

#endif
