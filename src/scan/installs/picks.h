/* The toolkit that each build tool of data/cuda.cfg would take in this environment. */
#ifndef CUDACFG_PICKS_H
#define CUDACFG_PICKS_H

#include "scan/inventory.h"

struct pick {
	const char *tool;
	const char *first_variable;    /* the one that it reads before all others */
	const char *via;               /* a variable's name, or "default" */
	const char *path;              /* or NULL, if it finds none */
	const struct toolkit *toolkit; /* NULL if no toolkit is there */
};

LIST_OF(pick_list, struct pick);

struct pick_list build_tool_picks(const struct inventory *inventory);
const struct pick *pick_of(struct pick_list picks, const char *tool);

#endif
