/* A hash table from strings to pointers. A zeroed map is empty. Keys are kept, not copied. */
#ifndef CUDACFG_MAP_H
#define CUDACFG_MAP_H

#include <stdbool.h>
#include <stddef.h>

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

/* The key's value, or NULL. */
void *map_get(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, void *value);

/* Uses the map as a set: adds the key, and says whether it is new. */
bool map_first_visit(struct map *map, const char *key);

/* One that can be changed without changing the original. */
struct map map_copy(const struct map *map);

/* 32 bits that stand for a text. Names on disk are made from them, so they must not change. */
size_t map_hash(const char *key);

#endif
