#include "base/pool.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* One malloc per allocation, so that the sanitizers see every boundary. */
union block {
	union block *previous;
	long double alignment;
};

static union block *newest;

void *pool_alloc(size_t size)
{
	union block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof(*block) + size) : NULL;

	if (!block) {
		fputs("cudacfg: out of memory\n", stderr);
		exit(2);
	}
	block->previous = newest;
	newest = block;
	return block + 1;
}

void pool_release(void)
{
	while (newest) {
		union block *previous = newest->previous;

		free(newest);
		newest = previous;
	}
}
