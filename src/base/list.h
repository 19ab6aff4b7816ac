/* Typed lists of pointers. A zeroed list is empty, and a non-empty one ends in NULL, as argv. */
#ifndef CUDACFG_LIST_H
#define CUDACFG_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define LIST_OF(name, type)                                                                        \
	struct name {                                                                              \
		type **items;                                                                      \
		size_t count;                                                                      \
	}

/* Appends a non-NULL item. A copy of a list shares its items, so append to one of them only. */
#define list_add(list, item)                                                                       \
	((list)->items = list_make_room((list)->items, (list)->count),                             \
	 (list)->items[(list)->count] = (item), (void)(list)->count++)

/* Declares `type *item` and visits each. The list may be the result of a call. */
#define for_each(type, item, list)                                                                 \
	for (type *const *item##_at = (list).items, *item; item##_at && (item = *item##_at);       \
	     item##_at++)

/* Gives a copy of a list items of its own, so that both can be appended to. */
#define list_unshare(list) ((void)((list)->items = list_copy_items((list)->items, (list)->count)))

/* Keeps the first `kept` items. */
#define list_truncate(list, kept) list_drop_items((list)->items, &(list)->count, kept)

/* `compare` gets pointers to two items, as from qsort(). The order of equal items is not kept. */
#define list_sort(list, compare) list_sort_items((list)->items, (list)->count, compare)

/* For the macros above. */
void *list_make_room(void *items, size_t count);
void *list_copy_items(const void *items, size_t count);
void list_drop_items(void *items, size_t *count, size_t kept);
void list_sort_items(void *items, size_t count, int (*compare)(const void *a, const void *b));

LIST_OF(strlist, const char);

/* The strlist functions that add take NULL for "nothing to add". */
void strlist_add(struct strlist *list, const char *item);
void strlist_add_new(struct strlist *list, const char *item);
void strlist_add_all(struct strlist *list, struct strlist more);
void strlist_add_all_new(struct strlist *list, struct strlist more);
/* Adds each of `more` with `prefix` before it, as in -I/some/folder. */
void strlist_add_prefixed(struct strlist *list, const char *prefix, struct strlist more);

/* A list of the arguments that are not NULL. */
#define STRLIST(...)                                                                               \
	strlist_from((const char *const[]){ __VA_ARGS__ },                                         \
	             sizeof((const char *const[]){ __VA_ARGS__ }) / sizeof(const char *))
struct strlist strlist_from(const char *const *items, size_t count);

/* Splits at any of `separators` and drops empty parts. NULL gives the empty list. */
struct strlist strlist_split(const char *text, const char *separators);
/* The same, but keeps empty parts. */
struct strlist strlist_fields(const char *text, const char *separators);

bool starts_with_any(const char *name, struct strlist prefixes);
bool strlist_has(struct strlist list, const char *item);
const char *strlist_first(struct strlist list);
/* The items after the first `count`. They are shared, so do not append to the result. */
struct strlist strlist_after(struct strlist list, size_t count);
const char *strlist_join(struct strlist list, const char *separator);
/* "a, b and c" */
const char *strlist_enumerate(struct strlist list);
/* "a, b and 7 more", but never "and 1 more" */
const char *strlist_abridge(struct strlist list, size_t most);
void strlist_sort(struct strlist *list);
bool sorted_strlist_has(struct strlist list, const char *item);

#endif
