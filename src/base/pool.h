/*
 * The rule for ownership: every string, list and struct comes from one pool and lives until
 * pool_release(). Nothing is freed singly, so any pointer may be kept and shared. What belongs to
 * the system or to a library (descriptors, json_t, Elf) is released by the function that took it.
 *
 * A second thread may call pool_alloc(), and gets a pool of its own.
 *
 * Running out of memory ends the process with status 2; no caller checks for NULL.
 */
#ifndef CUDACFG_POOL_H
#define CUDACFG_POOL_H

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NEW(type) ((type *)pool_alloc(sizeof(type)))
/* A new struct with those members, and a new copy of the struct that a pointer leads to. */
#define MAKE(type, ...) ((type *)pool_copy(&(type){ __VA_ARGS__ }, sizeof(type)))
#define COPY(pointer) pool_copy(pointer, sizeof(*(pointer)))

/* Zeroed memory, aligned for pointers, doubles and 64-bit integers. */
void *pool_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *pool_copy(const void *bytes, size_t size) __attribute__((returns_nonnull));

/* A part of an open file, mapped to be read; or NULL. The file must reach to the part's end. */
const char *pool_map(int fd, size_t offset, size_t size);

/* A place for a cache: the same memory for each call with that name, zeroed at first. */
void *pool_memory(const char *name, size_t size);

/* Frees everything that was allocated since the last call. */
void pool_release(void);

/* For the few that allocate outside the pool. */
_Noreturn void exit_out_of_memory(void);

#endif
