/* Which clue comes first, and which only repeats another. */
#include "explain/clue.h"

#include "base/pool.h"

enum {
	LINES_OF_A_MESSAGE = 3
};

static int rank_of(const struct clue *clue)
{
	static const char *const ranks[] = { "root", "hint", "consequence", "noise" };

	for (size_t i = 0; i < ARRAY_SIZE(ranks); i++)
		if (str_eq(clue->signature->rank, ranks[i]))
			return (int)i;
	return 0;
}

/* A warning about a package often has nothing to do with the failure. One about the GPU has. */
static bool is_aside(const struct clue *clue)
{
	return clue->is_warning && !clue_wants(clue, "fit") && !clue_wants(clue, "driver");
}

static int likeliest_first(const void *first, const void *second)
{
	const struct clue *a = *(const struct clue *const *)first;
	const struct clue *b = *(const struct clue *const *)second;
	int surer = (int)b->causes.items[0]->confirmation - (int)a->causes.items[0]->confirmation;

	if (rank_of(a) != rank_of(b))
		return rank_of(a) - rank_of(b);
	if (is_aside(a) != is_aside(b))
		return is_aside(a) - is_aside(b);
	if (surer)
		return surer;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	if (a->signature != b->signature)
		return signature_index(a->signature) < signature_index(b->signature) ? -1 : 1;
	return strcmp(a->message, b->message);
}

static bool facts_differ(const struct clue *a, const struct clue *b)
{
	for_each (const char, name, STRLIST("library", "header", "symbol", "name", "arch", "tool"))
		if (clue_fact(a, name) && clue_fact(b, name) &&
		    !str_eq(clue_fact(a, name), clue_fact(b, name)))
			return true;
	return false;
}

/* Several signatures often see one message: its name and its number, or its next sentence. */
static bool share_message(const struct clue *a, const struct clue *b)
{
	size_t distance = a->line < b->line ? b->line - a->line : a->line - b->line;
	const char *id = a->causes.items[0]->id;

	if (facts_differ(a, b))
		return false;
	if (clue_wants(a, "fit") && clue_wants(b, "fit") && str_eq(id, b->causes.items[0]->id))
		return true;
	/* Look-alikes share their id, and nothing else. */
	return !distance || (distance < LINES_OF_A_MESSAGE && a->signature != b->signature &&
	                     str_eq(id, b->causes.items[0]->id) && !str_eq(id, "not-setup"));
}

/* Takes away the causes that the earlier clue has for the same message. False if its first goes. */
static bool adds_to(const struct clue *earlier, struct clue *clue)
{
	struct cause_list own = { 0 };

	if (str_eq(earlier->message, clue->message))
		return false;
	if (!share_message(earlier, clue))
		return true;
	if (rank_of(clue) > rank_of(earlier))
		return false;
	for_each (struct cause, cause, clue->causes)
		if (!clue_cause(earlier, cause->id))
			list_add(&own, cause);
	if (!own.count || own.items[0] != clue->causes.items[0])
		return false;
	clue->causes = own;
	return true;
}

struct clue_list clues_arrange(struct clue_list clues)
{
	struct clue_list kept = { 0 };

	list_sort(&clues, likeliest_first);
	for_each (struct clue, clue, clues) {
		bool is_new = true;

		for_each (struct clue, earlier, kept)
			is_new = is_new && adds_to(earlier, clue);
		if (is_new)
			list_add(&kept, clue);
	}
	return kept;
}
