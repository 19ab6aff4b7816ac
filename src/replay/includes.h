/*
 * Following a source's #include lines to CUDA's headers.
 *
 * A machine with CUDA in its default folders offers every header to every source, so only those
 * that a source asks for may count. What lies under a condition that cannot be decided is merely
 * possible.
 */
#ifndef CUDACFG_INCLUDES_H
#define CUDACFG_INCLUDES_H

#include "host/lookup.h"
#include "host/machine.h"
#include "replay/condition.h"

struct inclusion {
	const struct lookup *lookup; /* without a path if a component's main header is not found */
	bool is_certain;
};

LIST_OF(inclusion_list, struct inclusion);

/* For the sources that are compiled with the same flags. Each file is followed once. */
struct include_walk {
	struct machine *machine;
	struct route route;
	struct map *directives; /* a file -> its lines that start with #; may be shared by walks */
	struct map macros;      /* name -> struct macro */
	struct map visited;
	struct inclusion_list found;
};

/* Whether a file or a folder of that name, in a folder of headers, may be CUDA's. */
bool is_cuda_header_name(const char *top);
/* A header that shows the folder to be one of CUDA's, or NULL. */
const char *main_header_in(struct machine *machine, const char *dir);

void includes_follow(struct include_walk *walk, const char *source);

/* As if a source in that folder had included the header in quotes. */
void includes_add(struct include_walk *walk, const char *dir, const char *header);

#endif
