#include "base/pool.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under AddressSanitizer each allocation is its own block, so every boundary is guarded. */
#if defined(__SANITIZE_ADDRESS__)
#define SHARED_BLOCK 0
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SHARED_BLOCK 0
#endif
#endif
#ifndef SHARED_BLOCK
#define SHARED_BLOCK (256 * 1024)
#endif

union block {
	union block *previous;
	max_align_t alignment;
};

struct mapping {
	struct mapping *previous;
	char *start;
	size_t size;
};

static struct mapping *newest_mapping;
static _Thread_local union block *newest;
static _Thread_local char *unused;
static _Thread_local size_t unused_size;

_Noreturn void exit_out_of_memory(void)
{
	fputs("cudacfg: out of memory\n", stderr);
	exit(2);
}

static void *new_block(size_t size)
{
	union block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof(*block) + size) : NULL;

	if (!block)
		exit_out_of_memory();
	block->previous = newest;
	newest = block;
	return block + 1;
}

void *pool_alloc(size_t size)
{
	const size_t shared = (size_t)SHARED_BLOCK;

	if (!size || size > shared / 8)
		return new_block(size);
	size += -size % _Alignof(uint64_t);
	if (size > unused_size) {
		unused = new_block(shared);
		unused_size = shared;
	}
	unused += size;
	unused_size -= size;
	return unused - size;
}

void *pool_copy(const void *bytes, size_t size)
{
	return memcpy(pool_alloc(size), bytes, size);
}

const char *pool_map(int fd, size_t offset, size_t size)
{
	size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
	char *start = mmap(NULL, lead + size, PROT_READ, MAP_PRIVATE, fd, (off_t)(offset - lead));

	if (start == MAP_FAILED)
		return NULL;

	struct mapping *mapping = MAKE(struct mapping, newest_mapping, start, lead + size);

	newest_mapping = mapping;
	return start + lead;
}

static struct named_memory {
	struct named_memory *previous;
	const char *name;
	void *memory;
} * newest_named;

void *pool_memory(const char *name, size_t size)
{
	for (const struct named_memory *at = newest_named; at; at = at->previous)
		if (strcmp(at->name, name) == 0)
			return at->memory;

	struct named_memory *named =
		MAKE(struct named_memory, newest_named, name, pool_alloc(size));

	newest_named = named;
	return named->memory;
}

void pool_release(void)
{
	newest_named = NULL;
	for (; newest_mapping; newest_mapping = newest_mapping->previous)
		munmap(newest_mapping->start, newest_mapping->size);
	while (newest) {
		union block *previous = newest->previous;

		free(newest);
		newest = previous;
	}
	unused_size = 0;
}
