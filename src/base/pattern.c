#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/pool.h"

enum {
	USES_BEFORE_JIT = 32 /* machine code takes longer to make than a few matches */
};

struct pattern {
	struct pattern *next;
	pcre2_code *code;
	size_t uses;
	char source[];
};

/* Like the tables that they come from, these are not in the pool. */
static struct pattern *compiled;
static pcre2_match_data *found;
static pcre2_match_context *limits;

static struct pattern *compile(const char *source)
{
	struct pattern *pattern = calloc(1, sizeof(*pattern) + strlen(source) + 1);
	int problem;
	size_t offset;

	if (!compiled) {
		found = pcre2_match_data_create(PATTERN_GROUPS, NULL);
		limits = pcre2_match_context_create(NULL);
	}
	if (!pattern || !found || !limits)
		exit_out_of_memory();
	pattern->code =
		pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
	                      PCRE2_CASELESS | PCRE2_USE_OFFSET_LIMIT, &problem, &offset, NULL);
	if (!pattern->code) {
		fprintf(stderr, "cudacfg: bug: bad expression, at byte %zu: %s\n", offset, source);
		abort();
	}
	memcpy(pattern->source, source, strlen(source) + 1);
	pattern->next = compiled;
	return compiled = pattern;
}

struct pattern *pattern_of(const char *source)
{
	for (struct pattern *pattern = compiled; pattern; pattern = pattern->next)
		if (str_eq(pattern->source, source))
			return pattern;
	return compile(source);
}

bool pattern_find(struct pattern *pattern, const char *text, size_t length, struct extent starts,
                  struct extent groups[PATTERN_GROUPS])
{
	if (pattern->uses++ == USES_BEFORE_JIT)
		pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	pcre2_set_offset_limit(limits, starts.end);

	int count = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, starts.start, 0, found,
	                        limits);
	const size_t *offsets = pcre2_get_ovector_pointer(found);

	for (size_t i = 0; groups && count > 0 && i < PATTERN_GROUPS; i++)
		groups[i] = i < (size_t)count && offsets[2 * i] != PCRE2_UNSET
		                    ? (struct extent){ offsets[2 * i], offsets[2 * i + 1] }
		                    : (struct extent){ 0 };
	return count > 0;
}

bool pattern_is_in(const char *source, const char *text)
{
	return text && pattern_find(pattern_of(source), text, strlen(text),
	                            (struct extent){ 0, strlen(text) }, NULL);
}

const char *pattern_replace(const char *source, const char *text, const char *by)
{
	struct pattern *pattern = pattern_of(source);
	struct extent groups[PATTERN_GROUPS];
	struct extent rest = { 0, strlen(text) };
	struct strbuf result = { 0 };

	while (rest.start < rest.end && pattern_find(pattern, text, rest.end, rest, groups) &&
	       groups[0].end > rest.start) {
		strbuf_add_bytes(&result, text + rest.start, groups[0].start - rest.start);
		strbuf_add(&result, by);
		rest.start = groups[0].end;
	}
	if (!rest.start)
		return text;
	strbuf_add(&result, text + rest.start);
	return strbuf_text(&result);
}
