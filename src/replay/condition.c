#include "replay/condition.h"

#include "base/bounds.h"
#include "base/pool.h"
#include "base/str.h"

#define NAME_CHARACTERS ALPHANUMERICS "_"

enum {
	UNKNOWN = -1 /* any other value is a whole number */
};

struct parser {
	const struct map *macros;
	const char *at;
	int *terms; /* read so far, which bounds the work on macros that name each other */
};

static enum truth truth_of(int value)
{
	return value == UNKNOWN ? POSSIBLY : value ? CERTAINLY : NEVER;
}

static int value_of(enum truth truth)
{
	return truth == POSSIBLY ? UNKNOWN : truth == CERTAINLY;
}

const char *leading_name(const char *text)
{
	text += strspn(text, " \t");
	return str_ndup(text, strspn(text, NAME_CHARACTERS));
}

void macro_define(struct map *macros, const char *name, const char *value, enum truth is_reached)
{
	const struct macro *old = map_get(macros, name);

	if (value && strlen(value) > MAX_MACRO)
		value = NULL;

	struct macro *macro =
		MAKE(struct macro, truth_or(is_reached, old ? old->is_defined : NEVER),
	             is_reached == CERTAINLY ? value : NULL);

	map_put(macros, name, macro);
}

/* The compiler defines names of its own, which start with an underscore. */
static enum truth is_defined(const struct map *macros, const char *name)
{
	const struct macro *macro = map_get(macros, name);

	if (macro)
		return macro->is_defined;
	return name[0] == '_' && !str_matches(name,
	                                      "*_H|*_H_|*_H__|*_HPP*|_WIN*|_MSC_*|__APPLE__|__HIP*")
	               ? POSSIBLY
	               : NEVER;
}

static bool take(struct parser *parser, const char *token)
{
	const char *rest = str_skip(parser->at + strspn(parser->at, " \t"), token);

	if (rest)
		parser->at = rest;
	return rest;
}

static const char *take_name(struct parser *parser)
{
	const char *name = leading_name(parser->at);

	take(parser, name);
	return name;
}

static int parse_or(struct parser *parser);

static int parse_whole(struct parser parser)
{
	int value = parse_or(&parser);

	return !parser.at[strspn(parser.at, " \t\v\f")] || take(&parser, "//") ||
	                       take(&parser, "/*")
	               ? value
	               : UNKNOWN;
}

static int parse_name(struct parser *parser)
{
	const char *name = take_name(parser);
	const struct macro *macro = map_get(parser->macros, name);

	if (str_eq(name, "defined")) {
		bool has_parenthesis = take(parser, "(");
		enum truth truth = is_defined(parser->macros, take_name(parser));

		return !has_parenthesis || take(parser, ")") ? value_of(truth) : UNKNOWN;
	}
	if (str_matches(name, "|[0-9]*"))
		return str_to_int(str_until(name, "uUlL"));
	if (macro && macro->value)
		return parse_whole((struct parser){ parser->macros, macro->value, parser->terms });
	return is_defined(parser->macros, name) == NEVER ? 0 : UNKNOWN;
}

static int parse_operand(struct parser *parser)
{
	if (++*parser->terms > MAX_CONDITION_TERMS)
		return UNKNOWN;
	if (take(parser, "!"))
		return value_of(truth_not(truth_of(parse_operand(parser))));
	if (!take(parser, "("))
		return parse_name(parser);

	int value = parse_or(parser);

	return take(parser, ")") ? value : UNKNOWN;
}

static int parse_comparison(struct parser *parser)
{
	/* What each gives when the left side is less, equal and greater. */
	static const struct {
		const char *token;
		bool results[3];
	} comparisons[] = {
		{ "==", { 0, 1, 0 } }, { "!=", { 1, 0, 1 } }, { "<=", { 1, 1, 0 } },
		{ ">=", { 0, 1, 1 } }, { "<", { 1, 0, 0 } },  { ">", { 0, 0, 1 } },
	};
	int left = parse_operand(parser);

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		if (!take(parser, comparisons[i].token))
			continue;

		int right = parse_operand(parser);

		return left == UNKNOWN || right == UNKNOWN
		               ? UNKNOWN
		               : comparisons[i].results[(left >= right) + (left > right)];
	}
	return left;
}

static int parse_and(struct parser *parser)
{
	int value = parse_comparison(parser);

	while (take(parser, "&&"))
		value = value_of(truth_and(truth_of(value), truth_of(parse_comparison(parser))));
	return value;
}

static int parse_or(struct parser *parser)
{
	int value = parse_and(parser);

	while (take(parser, "||"))
		value = value_of(truth_or(truth_of(value), truth_of(parse_and(parser))));
	return value;
}

enum truth condition_holds(const struct map *macros, const char *condition)
{
	return truth_of(parse_whole((struct parser){ macros, condition, &(int){ 0 } }));
}
