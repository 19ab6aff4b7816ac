#include "report/reports.h"

#include <ctype.h>

#include "base/map.h"
#include "base/pool.h"

static struct strlist difference(struct strlist facts, struct strlist others)
{
	struct strlist only = { 0 };
	struct map known = { 0 };

	for_each (const char, fact, others)
		map_first_visit(&known, fact);
	for_each (const char, fact, facts)
		if (!map_get(&known, fact))
			list_add(&only, fact);
	return only;
}

/* Among groups of one size the earliest stays first, so that "old new" compares new with old. */
static void put_largest_first(struct group_list groups)
{
	for (size_t i = 1; i < groups.count; i++) {
		struct group *group = groups.items[i];
		size_t at = i;

		for (; at && groups.items[at - 1]->names.count < group->names.count; at--)
			groups.items[at] = groups.items[at - 1];
		groups.items[at] = group;
	}
}

struct group_list reports_group(struct node_list nodes)
{
	struct group_list groups = { 0 };
	struct map by_facts = { 0 };

	for_each (struct node, node, nodes) {
		if (node->problem)
			continue;

		const char *key = strlist_join(node->facts, "\n");
		struct group *group = map_get(&by_facts, key);

		if (!group) {
			group = NEW(struct group);
			group->facts = node->facts;
			map_put(&by_facts, key, group);
			list_add(&groups, group);
		}
		list_add(&group->names, node->name);
	}
	put_largest_first(groups);
	for_each (struct group, group, groups) {
		strlist_sort(&group->names);
		group->lacks = difference(groups.items[0]->facts, group->facts);
		group->adds = difference(group->facts, groups.items[0]->facts);
	}
	return groups;
}

/* The number that a name ends in, or "". */
static const char *number_of(const char *name)
{
	const char *at = name + strlen(name);

	while (at > name && isdigit((unsigned char)at[-1]) && strlen(at) < 9)
		at--;
	return at;
}

static bool has_same_stem(const char *a, const char *b)
{
	size_t length = (size_t)(number_of(a) - a);

	return b && *number_of(a) && *number_of(b) && length == (size_t)(number_of(b) - b) &&
	       strncmp(a, b, length) == 0;
}

static bool follows(const char *a, const char *b)
{
	return has_same_stem(a, b) &&
	       str_eq(number_of(b),
	              str_fmt("%0*d", (int)strlen(number_of(a)), str_to_int(number_of(a)) + 1));
}

const char *fold_names(struct strlist names)
{
	struct strlist folded = { 0 };

	for (size_t i = 0; i < names.count;) {
		const char *first = names.items[i];
		struct strlist ranges = { 0 };
		size_t start = i;

		do {
			size_t from = i;

			while (follows(names.items[i], names.items[i + 1]))
				i++;
			list_add(&ranges, from == i ? number_of(names.items[i])
			                            : str_fmt("%s-%s", number_of(names.items[from]),
			                                      number_of(names.items[i])));
		} while (has_same_stem(first, names.items[++i]));
		list_add(&folded, i == start + 1
		                          ? first
		                          : str_fmt("%.*s[%s]", (int)(number_of(first) - first),
		                                    first, strlist_join(ranges, ",")));
	}
	return strlist_join(folded, ",");
}
