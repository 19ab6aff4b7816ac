#include "report/reports.h"

#include "base/map.h"
#include "base/pool.h"

struct grouper {
	struct group_list groups;
	struct strbuf key;
};

/* Stands for the facts outside the topics `ignored`. The next call overwrites it. */
static const char *key_of(struct grouper *grouper, struct facts facts, unsigned ignored)
{
	char word[32];

	grouper->key.length = 0;
	snprintf(word, sizeof(word), "%x:", facts.unknown | ignored);
	strbuf_add(&grouper->key, word);
	for_each (const struct fact, fact, facts.list) {
		snprintf(word, sizeof(word), "%p,", (const void *)fact);
		strbuf_add(&grouper->key, fact->topic & ignored ? "" : word);
	}
	return grouper->key.data;
}

static void group_equal_nodes(struct grouper *grouper, struct node_list nodes)
{
	struct map by_facts = { 0 };

	for_each (struct node, node, nodes) {
		if (node->problem)
			continue;

		const char *key = key_of(grouper, node->facts, 0);
		struct group *group = map_get(&by_facts, key);

		if (!group) {
			group = MAKE(struct group, .position = grouper->groups.count,
			             .facts = node->facts);
			map_put(&by_facts, str_dup(key), group);
			list_add(&grouper->groups, group);
		}
		list_add(&group->names, node->name);
	}
}

/* Largest first. Among equals the earliest is first, so that "old new" compares new with old. */
static int compare_groups(const void *a, const void *b)
{
	const struct group *first = *(struct group *const *)a;
	const struct group *second = *(struct group *const *)b;

	if (first->names.count != second->names.count)
		return first->names.count > second->names.count ? -1 : 1;
	return (first->position > second->position) - (first->position < second->position);
}

/* Empties each group that lacks just these topics into the first that agrees on the rest. */
static void merge_older(struct grouper *grouper, unsigned unknown)
{
	struct map newer = { 0 };

	for_each (struct group, group, grouper->groups) {
		const char *key = key_of(grouper, group->facts, unknown);

		if (group->names.count && group->facts.unknown != unknown && !map_get(&newer, key))
			map_put(&newer, str_dup(key), group);
	}
	for_each (struct group, group, grouper->groups) {
		struct group *match = group->facts.unknown == unknown
		                              ? map_get(&newer, key_of(grouper, group->facts, 0))
		                              : NULL;

		if (match) {
			strlist_add_all(&match->names, group->names);
			if (group->position < match->position)
				match->position = group->position;
			group->names = (struct strlist){ 0 };
		}
	}
}

/* Both lists are sorted by key. Leaves out the topics that either report is too old for. */
static void compare(struct group *group, struct facts reference)
{
	unsigned ignored = reference.unknown | group->facts.unknown;
	struct fact_list theirs = reference.list;
	struct fact_list ours = group->facts.list;

	for (size_t t = 0, o = 0; t < theirs.count || o < ours.count;) {
		int order = t == theirs.count ? 1
		            : o == ours.count ? -1
		                              : strcmp(theirs.items[t]->key, ours.items[o]->key);

		if (order < 0 && !(theirs.items[t]->topic & ignored))
			list_add(&group->lacks, theirs.items[t]);
		if (order > 0 && !(ours.items[o]->topic & ignored))
			list_add(&group->adds, ours.items[o]);
		t += order <= 0;
		o += order >= 0;
	}
	group->is_compared = true;
}

struct group_list reports_group(struct node_list nodes)
{
	struct grouper grouper = { 0 };
	struct group_list groups = { 0 };
	struct map merged = { 0 };
	size_t differences = 0;

	group_equal_nodes(&grouper, nodes);
	list_sort(&grouper.groups, compare_groups);
	for_each (struct group, group, grouper.groups)
		if (group->facts.unknown &&
		    map_first_visit(&merged, str_fmt("%x", group->facts.unknown)))
			merge_older(&grouper, group->facts.unknown);
	for_each (struct group, group, grouper.groups)
		if (group->names.count)
			list_add(&groups, group);
	list_sort(&groups, compare_groups);
	for_each (struct group, group, groups) {
		strlist_sort(&group->names);
		if (differences <= MAX_DIFFERENCES)
			compare(group, groups.items[0]->facts);
		differences += group->lacks.count + group->adds.count;
	}
	return groups;
}
