/* Which clue tells what stopped the program, and which only repeats another. */
#include "explain/clue.h"

#include "base/pattern.h"
#include "base/pool.h"

enum {
	LINES_OF_A_MESSAGE = 3,
	LINES_OF_A_FAILURE = 150, /* with all of its tracebacks */
};

enum rank {
	RANK_ROOT,
	RANK_HINT,
	RANK_CONSEQUENCE,
	RANK_GUESS,
	RANK_ASIDE,
	RANK_NOISE,
};

static enum rank rank_of(const struct clue *clue)
{
	const char *rank = clue->signature->rank;

	if (clue->basis != BASIS_SIGNATURE)
		return RANK_GUESS;
	if (str_eq(rank, "noise"))
		return RANK_NOISE;
	if (clue->is_aside)
		return RANK_ASIDE;
	return !rank ? RANK_ROOT : str_eq(rank, "hint") ? RANK_HINT : RANK_CONSEQUENCE;
}

bool clue_is_telling(const struct clue *clue)
{
	return rank_of(clue) < RANK_ASIDE;
}

/* A warning about a package often has nothing to do with the failure. One about the GPU has. */
static bool is_doubtful(const struct clue *clue)
{
	return clue->is_warning && !clue_wants(clue, "fit") && !clue_wants(clue, "driver");
}

static bool is_cleared(const struct clue *clue, struct clue_list settings)
{
	for_each (struct clue, success, settings)
		if (clue->is_warning && success->last_offset > clue->last_offset &&
		    str_matches(clue->causes.items[0]->id, str_or(success->signature->clears, "")))
			return true;
	return false;
}

static bool could_lead_to(const struct clue *warning, const struct clue *error)
{
	for_each (struct cause, cause, warning->causes)
		if (clue_cause(error, cause->id))
			return true;
	return rank_of(error) == RANK_CONSEQUENCE &&
	       str_eq(clue_fact(warning, "package"), clue_fact(error, "package"));
}

/* Of a failure that no signature knows, only the words and the packages tell. */
static bool could_lead_to_unknown(const struct clue *warning, const struct clue *failure)
{
	return line_is_relay(failure) ||
	       strlist_has(failure->packages, str_or(clue_fact(warning, "package"), "")) ||
	       pattern_is_in(signature_expand("<gpu-word>"), failure->wording);
}

static bool is_aside(const struct clue *warning, struct clue_list clues, const struct clue *failure)
{
	bool has_error = false;

	for_each (struct clue, error, clues) {
		if (is_doubtful(error) || !clue_is_telling(error))
			continue;
		if (could_lead_to(warning, error))
			return false;
		has_error = true;
	}
	return has_error || (failure && failure->line > warning->line &&
	                     !could_lead_to_unknown(warning, failure));
}

bool line_is_relay(const struct clue *line)
{
	return pattern_is_in(signature_expand("<relay>"), line->wording);
}

bool line_is_known(const struct clue *line, const struct sightings *sightings)
{
	for_each (struct clue, clue, sightings->clues)
		if ((clue->line == line->line || str_eq(clue->text, line->text)) &&
		    clue_meets(clue, clue->signature->when))
			return true;
	return false;
}

bool line_is_outlived(const struct clue *line, const struct sightings *sightings)
{
	for_each (struct clue, success, sightings->settings)
		if (success->signature->clears && success->last_offset > line->last_offset)
			return true;
	return false;
}

struct clue *last_failure(const struct sightings *sightings)
{
	for_each (struct clue, line, sightings->failures)
		if (!line_is_relay(line) && !line_is_known(line, sightings))
			return line;
	for_each (struct clue, line, sightings->failures)
		if (!line_is_known(line, sightings) && !line_is_outlived(line, sightings))
			return line;
	return NULL;
}

/* An error that a long run has followed, up to a failure of another kind. */
static bool was_survived(const struct clue *clue, const struct clue *failure)
{
	return failure && clue->count == 1 && failure->line > clue->line + LINES_OF_A_FAILURE &&
	       failure->packages.count && !could_lead_to_unknown(clue, failure);
}

struct clue_list clues_weigh(const struct sightings *sightings)
{
	const struct clue *failure = last_failure(sightings);
	struct clue_list kept = { 0 };

	for_each (struct clue, clue, sightings->clues)
		if (!is_cleared(clue, sightings->settings) &&
		    clue_meets(clue, clue->signature->when))
			list_add(&kept, clue);
	for_each (struct clue, clue, kept)
		clue->is_aside = is_doubtful(clue) ? is_aside(clue, kept, failure)
		                                   : was_survived(clue, failure);
	return kept;
}

static int likeliest_first(const void *first, const void *second)
{
	const struct clue *a = *(const struct clue *const *)first;
	const struct clue *b = *(const struct clue *const *)second;
	int surer = (int)b->causes.items[0]->confirmation - (int)a->causes.items[0]->confirmation;

	if (rank_of(a) != rank_of(b))
		return (int)rank_of(a) - (int)rank_of(b);
	if (is_doubtful(a) != is_doubtful(b))
		return is_doubtful(a) - is_doubtful(b);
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
