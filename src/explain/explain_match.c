/*
 * Finding signatures in a stream. A regular expression is far too slow to run on every line, so
 * each signature has literal keys: one pass hashes every position against their first bytes, and
 * the expression runs only on the few hundred bytes around a key.
 */
#include "explain/clue.h"

#include <regex.h>
#include <strings.h>

#include "base/pool.h"

enum {
	HASHED_BYTES = 6, /* so no key may be shorter */
	HASH_BITS = 18,
	BUCKETS = 4096,
	LOOK_BEHIND = 200,
	LOOK_AHEAD = 300,
	MAX_GROUPS = 16,
	MAX_FACT = 200,
	MAX_CLUES_PER_SIGNATURE = 8,
	MAX_TRIES_PER_SIGNATURE = 2000, /* of those that turn out to be no clue */
	SHOWN_AROUND = 120,
	REMEMBERED_LINES = 1024,
};

/* What one run knows about one signature. */
struct tracker {
	const struct signature *row;
	struct strlist facts;
	bool is_compiled;
	regex_t match, unless;
	size_t clues;
	size_t tries;
	size_t sightings;
};

struct key {
	const char *text;
	size_t length;
	struct tracker *tracker;
	struct key *next;
};

LIST_OF(tracker_list, struct tracker);

/* What one key made of one line. */
struct outcome {
	uint64_t hash;
	struct clue *clue; /* or NULL */
};

struct matcher {
	uint64_t hashes[(1 << HASH_BITS) / 64]; /* a bit for each key; small enough for the cache */
	struct key *buckets[BUCKETS];
	struct tracker_list trackers;
	struct map seen; /* signature and facts -> struct clue */
	struct outcome outcomes[REMEMBERED_LINES];
	struct clue_list clues, settings;
	struct logtext log;
};

/* Setting bit 5 folds case. The full comparison sorts out the punctuation that it merges. */
static size_t hash_at(const char *text)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return (size_t)(((word | 0x2020202020202020U) << (64 - 8 * HASHED_BYTES)) *
	                        0x9e3779b97f4a7c15U >>
	                (64 - HASH_BITS));
}

static void add_signature(struct matcher *matcher, const struct signature *row)
{
	struct tracker *tracker =
		MAKE(struct tracker, .row = row, .facts = strlist_split(row->facts, " "));

	list_add(&matcher->trackers, tracker);
	for_each (const char, text, row->keys) {
		size_t hash = hash_at(str_fmt("%s  ", text));
		struct key **last = &matcher->buckets[hash % BUCKETS];

		matcher->hashes[hash / 64] |= (uint64_t)1 << hash % 64;
		while (*last)
			last = &(*last)->next;
		*last = MAKE(struct key, text, strlen(text), tracker, NULL);
	}
}

static void compile(regex_t *regex, const char *pattern)
{
	if (regcomp(regex, signature_expand(pattern), REG_EXTENDED | REG_ICASE) != 0) {
		fprintf(stderr, "cudacfg: bug: bad expression in data/signatures/: %s\n", pattern);
		abort();
	}
}

/* The text around a key, and where the expression matched in it. */
struct sighting {
	char window[LOOK_BEHIND + LOOK_AHEAD + 1];
	size_t start; /* of the window, in the log's text */
	size_t key_at, key_end;
	regmatch_t groups[MAX_GROUPS];
};

/* Only a match that touches the key counts: a neighbouring message has a key of its own. */
static bool matches_at_key(const regex_t *regex, struct sighting *sighting, size_t group_count,
                           bool from_key)
{
	regmatch_t *groups = sighting->groups;

	for (regoff_t from = from_key ? (regoff_t)sighting->key_at : 0;
	     regexec(regex, sighting->window + from, group_count, groups, 0) == 0;) {
		for (size_t i = 0; i < group_count; i++) {
			groups[i].rm_eo += groups[i].rm_so < 0 ? 0 : from;
			groups[i].rm_so += groups[i].rm_so < 0 ? 0 : from;
		}
		if ((size_t)groups[0].rm_eo > sighting->key_at)
			return (size_t)groups[0].rm_so < sighting->key_end;
		from = groups[0].rm_eo + (groups[0].rm_eo == groups[0].rm_so);
	}
	return false;
}

/* Inside report("...");, wherever the line breaks of the listing have gone. */
static bool is_in_string_literal(const struct sighting *sighting)
{
	const char *key = sighting->window + sighting->key_at;
	const char *open = memrchr(sighting->window, '"', sighting->key_at);
	const char *close = strchr(key, '"');

	return open && close && open > sighting->window &&
	       (open[-1] == '(' ||
	        (open[-1] == ' ' && open - 1 > sighting->window && open[-2] == ',')) &&
	       str_starts(close + strcspn(close, ")"), ");") && strcspn(close, ")") < 60;
}

static bool signature_matches(struct tracker *tracker, const struct logtext *log, size_t at,
                              size_t key_length, struct sighting *sighting)
{
	const char *match = tracker->row->match;
	const char *unless = tracker->row->unless;
	size_t end = at + LOOK_AHEAD < log->length ? at + LOOK_AHEAD : log->length;

	if (!tracker->is_compiled) {
		compile(&tracker->match, str_or(match, "."));
		compile(&tracker->unless, str_or(unless, "."));
		tracker->is_compiled = true;
	}
	sighting->start = at < LOOK_BEHIND ? 0 : at - LOOK_BEHIND;
	sighting->key_at = at - sighting->start;
	sighting->key_end = sighting->key_at + key_length;
	*(char *)mempcpy(sighting->window, log->text + sighting->start, end - sighting->start) =
		'\0';
	if ((!tracker->row->in_listings && is_in_string_literal(sighting)) ||
	    (unless && matches_at_key(&tracker->unless, sighting, 1, false)))
		return false;
	sighting->groups[0] =
		(regmatch_t){ (regoff_t)sighting->key_at, (regoff_t)sighting->key_end };
	return !match ||
	       matches_at_key(&tracker->match, sighting, tracker->facts.count + 1, *match == '^');
}

/* The line or lines of the match, cut down where a line is very long. */
static const char *shown_text(const struct logtext *log, size_t start, size_t end)
{
	size_t first = logtext_line_at(log, start)->offset;
	size_t last = logtext_line_end(log, logtext_line_at(log, end - 1));
	bool cut_before = start > first + SHOWN_AROUND;
	bool cut_after = last > end + SHOWN_AROUND;

	first = cut_before ? start - SHOWN_AROUND : first;
	last = cut_after ? end + SHOWN_AROUND : last;
	return text_printable(str_fmt("%s%s%s", cut_before ? "..." : "",
	                              str_trim(str_ndup(log->text + first, last - first)),
	                              cut_after ? "..." : ""));
}

static struct clue *new_clue(const struct tracker *tracker, const struct logtext *log,
                             const struct sighting *sighting)
{
	const struct line_mark *line = logtext_line_at(log, sighting->start + sighting->key_at);
	struct clue *clue = MAKE(struct clue, .signature = tracker->row, .line = line->number,
	                         .returns = line->returns);

	clue->text = shown_text(log, sighting->start + (size_t)sighting->groups[0].rm_so,
	                        sighting->start + (size_t)sighting->groups[0].rm_eo);
	for (size_t i = 0; i < tracker->facts.count; i++) {
		const regmatch_t *group = &sighting->groups[i + 1];
		const char *name = tracker->facts.items[i];

		if (group->rm_so >= 0 && !str_eq(name, "-"))
			clue_set_fact(
				clue, name,
				text_printable(str_ndup(sighting->window + group->rm_so,
			                                (size_t)(group->rm_eo - group->rm_so))));
	}
	return clue;
}

/* A repeat must cost no memory, so what identifies a clue is put together on the stack. */
static void identify(const struct tracker *tracker, const struct sighting *sighting, char *identity,
                     size_t size)
{
	size_t length = (size_t)snprintf(identity, size, "%p", (const void *)tracker);

	for (size_t i = 0; i < tracker->facts.count && length < size; i++) {
		const regmatch_t *group = &sighting->groups[i + 1];

		if (group->rm_so >= 0 && !str_eq(tracker->facts.items[i], "-"))
			length += (size_t)snprintf(identity + length, size - length, " %.*s",
			                           (int)(group->rm_eo - group->rm_so),
			                           sighting->window + group->rm_so);
	}
}

/* A row without causes only tells of the machine that the log is from. */
static bool is_setting(const struct signature *row)
{
	return !row->causes.count;
}

static struct clue *add_clue(struct matcher *matcher, struct tracker *tracker,
                             const struct sighting *sighting)
{
	struct clue *clue = new_clue(tracker, &matcher->log, sighting);

	clue_read_surroundings(clue, &matcher->log, sighting->start + sighting->key_at);
	if (!clue_interpret(clue))
		return clue;
	tracker->clues++;
	list_add(is_setting(tracker->row) ? &matcher->settings : &matcher->clues, clue);
	return clue;
}

/* The clue, new or old, that the key at that offset is part of; or NULL. */
static struct clue *clue_at(struct matcher *matcher, const struct key *key, size_t at)
{
	struct tracker *tracker = key->tracker;
	struct sighting sighting;
	char identity[2 * MAX_FACT];

	if (!signature_matches(tracker, &matcher->log, at, key->length, &sighting))
		return NULL;
	identify(tracker, &sighting, identity, sizeof(identity));

	struct clue *clue = map_get(&matcher->seen, identity);

	if (!clue && tracker->clues < MAX_CLUES_PER_SIGNATURE &&
	    tracker->tries++ < MAX_TRIES_PER_SIGNATURE) {
		clue = add_clue(matcher, tracker, &sighting);
		map_put(&matcher->seen, str_dup(identity), clue);
	}
	return clue;
}

static uint64_t line_hash(const struct logtext *log, const struct key *key, size_t at)
{
	const struct line_mark *line = logtext_line_at(log, at);
	size_t start = at - line->offset < LOOK_BEHIND ? line->offset : at - LOOK_BEHIND;
	size_t end = logtext_line_end(log, line) - at < LOOK_AHEAD ? logtext_line_end(log, line)
	                                                           : at + LOOK_AHEAD;
	uint64_t hash = (uintptr_t)key + ((uint64_t)(at - start) << 48);

	for (size_t i = start; i < end; i++)
		hash = (hash ^ (unsigned char)log->text[i]) * 0x100000001b3U;
	return hash;
}

/* In a log that is full of one message, skip the regular expression for a repeated line. */
static struct clue *remembered_clue_at(struct matcher *matcher, const struct key *key, size_t at)
{
	uint64_t hash = line_hash(&matcher->log, key, at);
	struct outcome *outcome = &matcher->outcomes[(hash >> 32) % REMEMBERED_LINES];

	if (outcome->hash != hash)
		*outcome = (struct outcome){ hash, clue_at(matcher, key, at) };
	return outcome->clue;
}

static void try_signature(struct matcher *matcher, const struct key *key, size_t at)
{
	struct tracker *tracker = key->tracker;
	bool is_frequent = tracker->sightings++ > MAX_TRIES_PER_SIGNATURE;

	/* Healthy logs are full of settings, and the first ones tell enough. */
	if ((is_frequent && is_setting(tracker->row)) ||
	    (!tracker->row->in_listings && logtext_line_at(&matcher->log, at)->is_listing))
		return;

	struct clue *clue =
		is_frequent ? remembered_clue_at(matcher, key, at) : clue_at(matcher, key, at);

	if (clue)
		clue->count++;
}

/* Many keys start alike, so their last bytes are compared first. */
static bool key_is_at(const struct key *key, const struct logtext *log, size_t at)
{
	size_t last = key->length - 1;

	return at + last < log->length &&
	       (log->text[at + last] | 0x20) == (key->text[last] | 0x20) &&
	       strncasecmp(log->text + at, key->text, key->length) == 0;
}

static void scan_text(const struct logtext *log, size_t start, size_t end, void *context)
{
	struct matcher *matcher = context;

	for (size_t at = start; at < end; at++) {
		size_t hash = hash_at(log->text + at);

		if (!(matcher->hashes[hash / 64] >> hash % 64 & 1))
			continue;
		for (const struct key *key = matcher->buckets[hash % BUCKETS]; key; key = key->next)
			if (key_is_at(key, log, at))
				try_signature(matcher, key, at);
	}
}

static struct matcher *matcher_begin(void)
{
	struct matcher *matcher = NEW(struct matcher);

	for_each (const struct signature, row, signatures())
		add_signature(matcher, row);
	matcher->log.read = scan_text;
	matcher->log.context = matcher;
	return matcher;
}

static struct clue_list matcher_end(struct matcher *matcher)
{
	logtext_finish(&matcher->log);
	for_each (struct tracker, tracker, matcher->trackers) {
		if (tracker->is_compiled) {
			regfree(&tracker->match);
			regfree(&tracker->unless);
		}
	}
	for_each (struct clue, clue, matcher->clues)
		clue->line += matcher->log.feeds ? 0 : clue->returns;

	struct clue_list clues = clues_arrange(matcher->clues);

	clues_tailor(clues, matcher->settings);
	return clues;
}

struct clue_list explain_text(const char *bytes, size_t length)
{
	struct matcher *matcher = matcher_begin();

	logtext_feed(&matcher->log, bytes, length);
	return matcher_end(matcher);
}

bool explain_stream(int fd, const char *name, struct clue_list *clues, struct error *error)
{
	struct matcher *matcher = matcher_begin();
	bool complete = logtext_feed_stream(&matcher->log, fd, name, error);

	*clues = matcher_end(matcher);
	return complete;
}
