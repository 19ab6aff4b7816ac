#include "base/list.h"

#include "base/pool.h"
#include "base/str.h"

enum {
	FIRST_CAPACITY = 4
};

/* The capacity is the next power of two above the count, so it need not be stored. */
void *list_make_room(void *items, size_t count)
{
	size_t used = count + 1;

	if (!items)
		return pool_alloc(FIRST_CAPACITY * sizeof(void *));
	if (used < FIRST_CAPACITY || (used & (used - 1)))
		return items;
	return memcpy(pool_alloc(2 * used * sizeof(void *)), items, count * sizeof(void *));
}

void *list_copy_items(const void *items, size_t count)
{
	size_t capacity = FIRST_CAPACITY;

	while (capacity <= count)
		capacity *= 2;
	return items ? memcpy(pool_alloc(capacity * sizeof(void *)), items, count * sizeof(void *))
	             : NULL;
}

/* list_add() writes no NULL after its item, so every freed slot is cleared. */
void list_drop_items(void *items, size_t *count, size_t kept)
{
	if (kept < *count)
		memset((void **)items + kept, 0, (*count - kept) * sizeof(void *));
	*count = kept;
}

void list_sort_items(void *items, size_t count, int (*compare)(const void *a, const void *b))
{
	if (count)
		qsort(items, count, sizeof(void *), compare);
}

void strlist_add(struct strlist *list, const char *item)
{
	if (item)
		list_add(list, item);
}

void strlist_add_new(struct strlist *list, const char *item)
{
	if (item && !strlist_has(*list, item))
		list_add(list, item);
}

void strlist_add_all(struct strlist *list, struct strlist more)
{
	for_each (const char, item, more)
		list_add(list, item);
}

void strlist_add_prefixed(struct strlist *list, const char *prefix, struct strlist more)
{
	for_each (const char, item, more)
		list_add(list, str_fmt("%s%s", prefix, item));
}

void strlist_add_all_new(struct strlist *list, struct strlist more)
{
	for_each (const char, item, more)
		strlist_add_new(list, item);
}

struct strlist strlist_from(const char *const *items, size_t count)
{
	struct strlist list = { 0 };

	for (size_t i = 0; i < count; i++)
		strlist_add(&list, items[i]);
	return list;
}

static struct strlist split(const char *text, const char *separators, bool keep_empty)
{
	struct strlist list = { 0 };

	while (text) {
		size_t length = strcspn(text, separators);

		if (length || keep_empty)
			list_add(&list, str_ndup(text, length));
		text = text[length] ? text + length + 1 : NULL;
	}
	return list;
}

struct strlist strlist_split(const char *text, const char *separators)
{
	return split(text, separators, false);
}

struct strlist strlist_fields(const char *text, const char *separators)
{
	return split(text, separators, true);
}

bool strlist_has(struct strlist list, const char *item)
{
	for_each (const char, candidate, list)
		if (str_eq(candidate, item))
			return true;
	return false;
}

struct strlist strlist_after(struct strlist list, size_t count)
{
	return count < list.count ? (struct strlist){ list.items + count, list.count - count }
	                          : (struct strlist){ 0 };
}

const char *strlist_first(struct strlist list)
{
	return list.count ? list.items[0] : NULL;
}

const char *strlist_join(struct strlist list, const char *separator)
{
	struct strbuf joined = { 0 };

	for (size_t i = 0; i < list.count; i++) {
		if (i)
			strbuf_add(&joined, separator);
		strbuf_add(&joined, list.items[i]);
	}
	return strbuf_text(&joined);
}

const char *strlist_enumerate(struct strlist list)
{
	if (list.count < 2)
		return strlist_join(list, "");
	return str_fmt("%s and %s", strlist_join(strlist_from(list.items, list.count - 1), ", "),
	               list.items[list.count - 1]);
}

const char *strlist_abridge(struct strlist list, size_t most)
{
	if (list.count <= most + 1)
		return strlist_enumerate(list);
	return str_fmt("%s and %zu more", strlist_join(strlist_from(list.items, most), ", "),
	               list.count - most);
}

/* Names in one folder share long starts, over which strverscmp() is slow. */
static int compare_strings(const void *a, const void *b)
{
	const char *first = *(const char *const *)a;
	const char *second = *(const char *const *)b;
	size_t same = 0;

	while (first[same] && first[same] == second[same] &&
	       (first[same] < '0' || first[same] > '9'))
		same++;
	return strverscmp(first + same, second + same);
}

void strlist_sort(struct strlist *list)
{
	list_sort(list, compare_strings);
}

bool sorted_strlist_has(struct strlist list, const char *item)
{
	return list.count && bsearch(&item, list.items, list.count, sizeof(item), compare_strings);
}

bool starts_with_any(const char *name, struct strlist prefixes)
{
	for_each (const char, prefix, prefixes)
		if (*name == *prefix ? str_starts(name, prefix) : !*prefix)
			return true;
	return false;
}
