#include "explain/recent.h"

#include "base/secrets.h"

enum {
	WORDS_BEFORE = 120,
	WORDS_AFTER = 300,
};

void recent_add(struct recent *recent, const struct logtext *log, size_t at)
{
	recent->places[recent->count++ % RECENT_PLACES] = log->dropped + at;
}

void recent_keep(struct recent *recent, const struct logtext *log)
{
	if (recent->kept != recent->count)
		recent->log = *log;
	recent->kept = recent->count;
}

/* A line that ends in a colon has its message on the next. */
static struct clue *clue_of_line(const struct logtext *log, size_t at)
{
	const struct line_mark *line = logtext_line_at(log, at);
	size_t start = at > line->offset + WORDS_BEFORE ? at - WORDS_BEFORE : line->offset;
	size_t end = logtext_line_end(log, line);
	size_t most = at + strnlen(log->text + at, WORDS_AFTER);
	struct clue *clue = clue_at(log, at, (struct extent){ at, end < most ? end : most });

	if (end > most || log->text[end - 2] == ':')
		end = most;
	clue->wording = secrets_masked(str_ndup(log->text + start, end - start));
	clue->count = 1;
	clue->last_offset = log->dropped + at;
	clue_read_surroundings(clue, log, at);
	return clue;
}

struct clue_list recent_clues(const struct recent *recent, bool has_feeds)
{
	const struct logtext *log = &recent->log;
	const struct line_mark *later = NULL;
	struct clue_list clues = { 0 };

	for (size_t age = 1; age <= recent->count && age <= RECENT_PLACES; age++) {
		size_t place = recent->places[(recent->count - age) % RECENT_PLACES];

		if (place < log->dropped + WORDS_BEFORE && log->dropped)
			break;

		size_t at = place - log->dropped;
		const struct line_mark *line = logtext_line_at(log, at);

		if (line == later || logtext_is_source(log, at) || line_is_warning(log, at))
			continue;
		later = line;

		struct clue *clue = clue_of_line(log, at);

		clue->line += has_feeds ? 0 : line->returns;
		if (!pattern_is_in(signature_expand("<calm>"), clue->text))
			list_add(&clues, clue);
	}
	return clues;
}
