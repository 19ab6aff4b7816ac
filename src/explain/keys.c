/*
 * Each key has an anchor: a few bytes from within one of its words, which no change of punctuation
 * can part. The scan hashes every position against the anchors, and compares outwards from a hit.
 */
#include "explain/keys.h"

#include <limits.h>
#include <stdint.h>

#include "base/pool.h"

enum {
	ANCHOR = 6, /* or KEY_LEAST_LENGTH, for a key without so long a word */
	HASH_BITS = 17,
	BUCKETS = 8192,
};

struct key {
	const char *text;
	size_t length;
	size_t anchor;          /* its offset */
	uint64_t letters, mask; /* from there on, and which of those bytes it has */
	void *owner;
	struct key *next;
};

/* The keys whose anchors have the same length. */
struct index {
	uint64_t hashes[(1 << HASH_BITS) / 64]; /* a bit for each key; small enough for the cache */
	struct key *buckets[BUCKETS];
};

struct keys {
	char folded[256]; /* in lower case; 0 for what may stand between words */
	struct index usual, shorter;
};

struct keys *keys_new(void)
{
	struct keys *keys = NEW(struct keys);

	for (const char *at = ALPHANUMERICS; *at; at++)
		keys->folded[(unsigned char)*at] = (char)(*at | 0x20);
	keys->folded['_'] = '_';
	keys->folded['/'] = '/';
	return keys;
}

static char fold(const struct keys *keys, char c)
{
	return keys->folded[(unsigned char)c];
}

/* Setting bit 5 folds case. The full comparison sorts out the punctuation that it merges. */
static size_t hash_at(const char *text, int length)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return (size_t)(((word | 0x2020202020202020U) << (64 - 8 * length)) * 0x9e3779b97f4a7c15U >>
	                (64 - HASH_BITS));
}

static bool may_have(const struct index *index, size_t hash)
{
	return index->hashes[hash / 64] >> hash % 64 & 1;
}

/* Up to eight, without what stands between words. They rule out most keys at little cost. */
static uint64_t letters_at(const struct keys *keys, const char *at, uint64_t *mask)
{
	uint64_t letters = 0;
	int shift = 0;

	for (; *at && shift < 64; at++) {
		letters |= (uint64_t)fold(keys, *at) << shift;
		shift += fold(keys, *at) ? 8 : 0;
	}
	*mask = shift < 64 ? ((uint64_t)1 << shift) - 1 : UINT64_MAX;
	return letters;
}

/* Keys tend to start alike, and healthy logs are full of some words. Both would make hits common.
 */
static int cost_of(const struct index *index, const char *anchor, int length)
{
	static const char common[] =
		"/usr/local/cuda/bin/nvcc/include/site-packages/python/torch/nvidia/"
		"kernel compute version warning error module runtime device";
	char lower[ANCHOR + 1] = { 0 };

	for (int i = 0; i < length; i++)
		lower[i] = (char)(anchor[i] | 0x20);
	return may_have(index, hash_at(anchor, length)) + (strstr(common, lower) ? 4 : 0) +
	       (length < ANCHOR ? 2 : 0);
}

/* Returns the anchor's length. At the end of a word, the letters that follow tell the most. */
static int choose_anchor(const struct keys *keys, struct key *key)
{
	int best = KEY_LEAST_LENGTH;
	int least = INT_MAX;

	key->anchor = strcspn(key->text, ALPHANUMERICS "/");
	for (size_t at = 0; at < key->length; at++) {
		int run = 0;

		while (run < ANCHOR && fold(keys, key->text[at + (size_t)run]))
			run++;
		if (run < KEY_LEAST_LENGTH)
			continue;
		run = run < ANCHOR ? KEY_LEAST_LENGTH : run;

		int cost =
			cost_of(run < ANCHOR ? &keys->shorter : &keys->usual, key->text + at, run);

		if (cost < least || (cost == least && at == key->anchor + 1)) {
			least = cost;
			best = run;
			key->anchor = at;
		}
	}
	return best;
}

void keys_add(struct keys *keys, const char *text, void *owner)
{
	size_t length = strlen(text);
	/* The hash reads past its end, and a comparison stops before its start. */
	char *padded = pool_alloc(1 + length + sizeof(uint64_t));
	struct key *key =
		MAKE(struct key, memcpy(padded + 1, text, length), length, .owner = owner);
	int anchored = choose_anchor(keys, key);
	struct index *index = anchored < ANCHOR ? &keys->shorter : &keys->usual;
	size_t hash = hash_at(key->text + key->anchor, anchored);

	key->letters = letters_at(keys, key->text + key->anchor, &key->mask);
	key->next = index->buckets[hash % BUCKETS];
	index->buckets[hash % BUCKETS] = key;
	index->hashes[hash / 64] |= (uint64_t)1 << hash % 64;
}

/* One direction of a comparison. The ends are the first places past the key and the text. */
struct walk {
	const struct keys *keys;
	const char *key, *key_end;
	const char *text, *text_end;
	int step;
};

static bool is_quote(char c)
{
	return c == '\'' || c == '"';
}

static const char *past_gap(const struct walk *walk, const char *at, const char *end)
{
	while (at != end && !fold(walk->keys, *at))
		at += walk->step;
	return at;
}

/* What stands at an end of the key has to be there. A lone space asks only for the end of a word.
 */
static const char *past_edge(struct walk walk)
{
	if (*walk.key == ' ' && walk.key + walk.step == walk.key_end)
		return walk.text == walk.text_end || !fold(walk.keys, *walk.text) ? walk.text
		                                                                  : NULL;
	for (; walk.key != walk.key_end; walk.key += walk.step) {
		if (*walk.key == ' ')
			continue;
		walk.text += walk.text != walk.text_end && *walk.text == ' ' ? walk.step : 0;
		if (walk.text == walk.text_end ||
		    (*walk.key != *walk.text && !(is_quote(*walk.key) && is_quote(*walk.text))))
			return NULL;
		walk.text += walk.step;
	}
	return walk.text;
}

/* The first place in the text past the key, or NULL if the two differ. */
static inline const char *past_key(struct walk walk)
{
	while (walk.key != walk.key_end) {
		char letter = fold(walk.keys, *walk.key);
		const char *word = letter ? walk.key : past_gap(&walk, walk.key, walk.key_end);

		if (word == walk.key_end)
			return past_edge(walk);
		if (walk.text == walk.text_end || fold(walk.keys, *walk.text) != letter)
			return NULL;
		walk.text =
			letter ? walk.text + walk.step : past_gap(&walk, walk.text, walk.text_end);
		walk.key = letter ? word + walk.step : word;
	}
	return walk.text;
}

static void try_keys(const struct key_scan *scan, const struct index *index, size_t hash, size_t at)
{
	const char *text = scan->text;
	uint64_t unused;
	uint64_t letters = letters_at(scan->keys, text + at, &unused);

	for (const struct key *key = index->buckets[hash % BUCKETS]; key; key = key->next) {
		const char *anchor = key->text + key->anchor;
		const char *end = (letters & key->mask) != key->letters
		                          ? NULL
		                          : past_key((struct walk){
						    scan->keys, anchor, key->text + key->length,
						    text + at, text + scan->length, 1 });
		const char *before =
			end ? past_key((struct walk){ scan->keys, anchor - 1, key->text - 1,
		                                      text + at - 1, text, -1 })
			    : NULL;

		if (before)
			scan->found(key->owner,
			            (struct extent){ (size_t)(before + 1 - text),
			                             (size_t)(end - text) },
			            scan->context);
	}
}

void keys_scan(const struct key_scan *scan, struct extent part)
{
	const struct keys *keys = scan->keys;
	const char *text = scan->text;

	for (size_t at = part.start ? part.start : 1; at < part.end; at++) {
		size_t usual = hash_at(text + at, ANCHOR);
		size_t shorter = hash_at(text + at, KEY_LEAST_LENGTH);

		if (may_have(&keys->usual, usual))
			try_keys(scan, &keys->usual, usual, at);
		if (may_have(&keys->shorter, shorter))
			try_keys(scan, &keys->shorter, shorter, at);
	}
}
