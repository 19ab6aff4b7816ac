/*
 * Finding signatures in a stream. Each has literal keys, and its expressions run only on the few
 * hundred bytes around a key.
 */
#include "explain/clue.h"

#include "base/pool.h"
#include "explain/keys.h"
#include "explain/recent.h"

enum {
	LOOK_BEHIND = 200,
	LOOK_AHEAD = 300,
	MAX_IDENTITY = 400,
	MAX_CLUES_PER_SIGNATURE = 64,
	MAX_TRIES_PER_SIGNATURE = 1000, /* with those that turn out to be no clue */
};

/*
 * How far an expression has got, in offsets from the start of the log. No byte is tried twice as
 * the start of a match, however densely the keys stand.
 */
struct cursor {
	struct pattern *pattern;
	size_t tried_to;
	size_t match_end; /* of the last match */
};

/* What one run knows about one signature. */
struct tracker {
	const struct signature *row;
	struct strlist facts;
	struct cursor match, unless, near;
	struct map seen; /* the facts of a message -> struct clue */
	size_t clues;
	size_t omitted;
	const struct clue *last;
};

LIST_OF(tracker_list, struct tracker);

/* Where a signature has matched, in the log's text. */
struct sighting {
	struct tracker *tracker;
	struct extent key;
	struct extent groups[PATTERN_GROUPS];
};

struct matcher {
	struct keys *keys;
	struct tracker_list trackers;
	struct sightings sightings;
	struct logtext log;
	struct recent failures, complaints;
};

/* Only a match that touches the key counts: a neighbouring message has a key of its own. */
static bool matches_at_key(struct cursor *cursor, const char *source, const struct logtext *log,
                           struct sighting *sighting)
{
	struct extent key = sighting->key;
	size_t behind = *source == '^' ? 0 : key.start < LOOK_BEHIND ? key.start : LOOK_BEHIND;
	size_t end = key.start + LOOK_AHEAD < log->length ? key.start + LOOK_AHEAD : log->length;
	size_t from = log->dropped + key.start - behind;

	if (!cursor->pattern)
		cursor->pattern = pattern_of(signature_expand(source));
	from = (cursor->tried_to > from ? cursor->tried_to : from) - log->dropped;
	while (from < key.end &&
	       pattern_find(cursor->pattern, log->text, end, (struct extent){ from, key.end - 1 },
	                    sighting->groups)) {
		from = sighting->groups[0].end + (sighting->groups[0].end == from);
		if (from > key.start) {
			/* A space at its start may be the end of the line before. */
			sighting->groups[0].start += log->text[sighting->groups[0].start] == ' ';
			cursor->tried_to = cursor->match_end = log->dropped + from;
			return true;
		}
	}
	cursor->tried_to = log->dropped + (*source == '^' ? key.start : key.end);
	return false;
}

static bool matches_near(struct cursor *cursor, const char *source, const struct logtext *log,
                         size_t at)
{
	size_t first = log->dropped + (at < LOG_CONTEXT ? 0 : at - LOG_CONTEXT);
	size_t end = at + LOG_CONTEXT < log->length ? at + LOG_CONTEXT : log->length;
	size_t from = (cursor->tried_to > first ? cursor->tried_to : first) - log->dropped;
	struct extent groups[PATTERN_GROUPS];

	if (!cursor->pattern)
		cursor->pattern = pattern_of(signature_expand(source));
	if (cursor->match_end > first)
		return true;
	cursor->tried_to = log->dropped + (end > LOOK_BEHIND ? end - LOOK_BEHIND : 0);
	if (!pattern_find(cursor->pattern, log->text, end, (struct extent){ from, end }, groups))
		return false;
	cursor->tried_to = cursor->match_end = log->dropped + groups[0].end;
	return true;
}

static bool signature_matches(const struct logtext *log, struct sighting *sighting)
{
	struct tracker *tracker = sighting->tracker;
	const struct signature *row = tracker->row;
	struct sighting excuse = { tracker, .key = sighting->key };

	if (row->match && !matches_at_key(&tracker->match, row->match, log, sighting))
		return false;
	if (row->unless && (tracker->unless.match_end > log->dropped + sighting->key.start ||
	                    matches_at_key(&tracker->unless, row->unless, log, &excuse)))
		return false;
	if (row->near && !matches_near(&tracker->near, row->near, log, sighting->key.start))
		return false;
	return row->in_listings || !logtext_is_source(log, sighting->key.start);
}

/* The group of a fact, if it took part in the match. */
static const struct extent *group_of(const struct sighting *sighting, size_t fact)
{
	const struct extent *group = &sighting->groups[fact + 1];

	return group->end && *sighting->tracker->facts.items[fact] != '-' ? group : NULL;
}

static struct clue *new_clue(const struct logtext *log, const struct sighting *sighting)
{
	const struct tracker *tracker = sighting->tracker;
	struct clue *clue = clue_at(log, sighting->key.start, sighting->groups[0]);

	clue->signature = tracker->row;
	for (size_t i = 0; i < tracker->facts.count; i++) {
		const struct extent *group = group_of(sighting, i);

		if (group)
			clue_set_fact(clue, tracker->facts.items[i],
			              text_printable(str_ndup(log->text + group->start,
			                                      group->end - group->start)));
	}
	clue_read_surroundings(clue, log, sighting->key.start);
	return clue;
}

/* A repeat must cost no memory, so what identifies a clue is put together on the stack. */
static void identify(const struct logtext *log, const struct sighting *sighting,
                     char identity[MAX_IDENTITY])
{
	char *end = identity;

	for (size_t i = 0; i < sighting->tracker->facts.count; i++) {
		const struct extent *group = group_of(sighting, i);
		size_t length = group ? group->end - group->start : 0;

		if (group && end + length + 2 < identity + MAX_IDENTITY)
			end = mempcpy(mempcpy(end, " ", 1), log->text + group->start, length);
	}
	*end = '\0';
}

/* The clue, new or old, that the sighting is part of. */
static struct clue *clue_of(struct matcher *matcher, const struct sighting *sighting)
{
	struct tracker *tracker = sighting->tracker;
	char identity[MAX_IDENTITY];

	identify(&matcher->log, sighting, identity);

	struct clue *clue = map_get(&tracker->seen, identity);

	if (clue)
		return clue;
	clue = new_clue(&matcher->log, sighting);
	map_put(&tracker->seen, str_dup(identity), clue);
	tracker->last = clue;
	if (clue_interpret(clue)) {
		struct sightings *all = &matcher->sightings;

		tracker->clues++;
		list_add(tracker->row->causes.count ? &all->clues : &all->settings, clue);
	}
	return clue;
}

static bool is_full(const struct tracker *tracker)
{
	return tracker->clues == MAX_CLUES_PER_SIGNATURE ||
	       tracker->seen.count == MAX_TRIES_PER_SIGNATURE;
}

static void try_signature(void *owner, struct extent key, void *context)
{
	struct matcher *matcher = context;
	struct tracker *tracker = owner;

	if (tracker->row->is_failure) {
		recent_add(tracker->row->rank ? &matcher->complaints : &matcher->failures,
		           &matcher->log, key.start);
		return;
	}
	if (is_full(tracker)) {
		tracker->omitted++;
		return;
	}

	struct sighting sighting = { tracker, key, { key } };

	if (!signature_matches(&matcher->log, &sighting))
		return;

	struct clue *clue = clue_of(matcher, &sighting);

	clue->count++;
	clue->last_offset = matcher->log.dropped + key.start;
	clue->is_warning = clue->is_warning && line_is_warning(&matcher->log, key.start);
}

static void scan_text(const struct logtext *log, size_t start, size_t end, void *context)
{
	struct matcher *matcher = context;

	keys_scan(
		&(struct key_scan){ matcher->keys, log->text, log->length, try_signature, matcher },
		(struct extent){ start, end });
	recent_keep(&matcher->failures, log);
	recent_keep(&matcher->complaints, log);
}

struct logtext *matcher_begin(void)
{
	struct matcher *matcher = NEW(struct matcher);

	matcher->keys = keys_new();
	for_each (const struct signature, row, signatures()) {
		struct tracker *tracker =
			MAKE(struct tracker, .row = row, .facts = strlist_split(row->facts, " "));

		list_add(&matcher->trackers, tracker);
		for_each (const char, key, row->keys)
			keys_add(matcher->keys, key, tracker);
	}
	matcher->log.read = scan_text;
	matcher->log.context = matcher;
	return &matcher->log;
}

struct sightings matcher_end(struct logtext *log)
{
	struct matcher *matcher = log->context;
	struct sightings *all = &matcher->sightings;

	logtext_finish(log);
	for_each (struct clue, clue, all->clues)
		clue->line += log->feeds ? 0 : clue->returns;
	all->failures = recent_clues(&matcher->failures, log->feeds);
	all->complaints = recent_clues(&matcher->complaints, log->feeds);
	for_each (struct tracker, tracker, matcher->trackers)
		if (tracker->omitted && tracker->row->causes.count)
			list_add(&all->omissions,
			         str_fmt("past the limit for one kind of message, up to %zu more "
			                 "after line %zu were not examined",
			                 tracker->omitted, tracker->last->line));
	return *all;
}
