#include "report/nodeset.h"

#include <ctype.h>

#include "base/str.h"

struct expansion {
	char name[MAX_NODE_NAME + 1];
	struct strlist names;
	long budget;
};

struct range {
	long first, last;
	int width;
};

/* Reads "07" or "01-03", and returns what follows; or NULL. */
static const char *read_range(const char *text, struct range *range)
{
	const char *last = text;
	size_t width = strspn(text, "0123456789");

	if (text[width] == '-')
		last += width + 1;

	size_t digits = strspn(last, "0123456789");

	if (!width || width > 9 || !digits || digits > 9)
		return NULL;
	*range = (struct range){ strtol(text, NULL, 10), strtol(last, NULL, 10), (int)width };
	return range->first <= range->last ? last + digits : NULL;
}

/* Adds each name that the first `used` bytes and the pattern make; returns the pattern's end. */
static const char *expand(struct expansion *expansion, size_t used, const char *pattern)
{
	size_t plain = strcspn(pattern, "[],");
	const char *at = pattern + plain;
	const char *close = *at == '[' ? strchr(at, ']') : NULL;
	const char *end = NULL;
	struct range range;

	if (used + plain > MAX_NODE_NAME)
		return NULL;
	memcpy(expansion->name + used, pattern, plain);
	used += plain;
	if (*at != '[') {
		if (!used || *at == ']' || --expansion->budget < 0)
			return NULL;
		list_add(&expansion->names, str_ndup(expansion->name, used));
		return at;
	}
	while (close && at != close) {
		at = read_range(at + 1, &range);
		if (!at || (*at != ',' && at != close))
			return NULL;
		for (long number = range.first; number <= range.last; number++) {
			int length =
				snprintf(expansion->name + used, sizeof(expansion->name) - used,
			                 "%0*ld", range.width, number);

			end = expand(expansion, used + (size_t)length, close + 1);
			if (!end)
				return NULL;
		}
	}
	return end;
}

struct strlist expand_names(const char *set, long *budget)
{
	struct expansion expansion = { .budget = *budget };
	const char *at = expand(&expansion, 0, set);

	while (at && *at)
		at = expand(&expansion, 0, at + 1);
	*budget = expansion.budget;
	return at ? expansion.names : (struct strlist){ 0 };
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
