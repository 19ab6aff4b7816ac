/* A Python package's search for one of CUDA's tools, replayed from the places in its row. */
#ifndef CUDACFG_TOOL_SEARCH_H
#define CUDACFG_TOOL_SEARCH_H

#include "catalog/compilers.h"
#include "scan/python/python.h"

struct tool_search {
	const struct inventory *inventory;
	const struct python *python;
	const struct cuda_tool *tool;
	struct version cuda; /* that the package is built for, which decides a library's SONAME */
	const char *without; /* a variable to take as unset, or NULL */
};

struct tool_found {
	const char *path;     /* NULL if no place has it */
	const char *variable; /* that led to it, or that ended the search early; or NULL */
	struct strlist tried; /* the places that lack it, for people */
};

struct tool_found tool_find(const struct tool_search *search, struct strlist places);

/*
 * The variable that a place starts with, or NULL; and the option in it, such as "--dir=",
 * or NULL.
 */
const char *place_variable(const char *place);
const char *place_option(const char *place);

/* The first of the signs that holds, or NULL. */
const char *sign_that_holds(const struct tool_search *search, struct strlist signs);

/* The X.Y of the CUDA that the file belongs to; unknown if neither it nor a record tells. */
struct version tool_release(const struct tool_search *search, const char *path);

/* The toolkit that an nvcc belongs to, or NULL. */
const struct toolkit *toolkit_of_nvcc(const struct inventory *inventory, const char *nvcc);

#endif
