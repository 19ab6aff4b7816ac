/* Sets of node names as the launchers write them: "node[01-03,07],login". */
#ifndef CUDACFG_NODESET_H
#define CUDACFG_NODESET_H

#include "base/list.h"

enum {
	MAX_NODES = 50000, /* in one file or stream; also its reports and its labels */
	MAX_NODE_NAME = 255,
};

/*
 * The names in a set; none if it is malformed. Each name is taken off `budget`, and where that
 * does not suffice, it is left negative and there are none.
 */
struct strlist expand_names(const char *set, long *budget);

/* The set for sorted names. */
const char *fold_names(struct strlist names);

#endif
