#include "packages/marker.h"

#include "base/pool.h"
#include "packages/pep440.h"
#include "packages/requirement.h"

enum {
	MAX_MARKER_DEPTH = 100,
	LAST_PYTHON_PATCH = 40, /* no Python has had more */
};

struct parser {
	const char *at;
	const struct marker_values *values;
	const char *problem; /* why the text is no marker, or NULL */
};

struct variable {
	const char *names;
	const char *value;
	bool is_version;
};

static const char *next_word(struct parser *parser)
{
	const char *at = parser->at + strspn(parser->at, " \t");
	size_t length = strspn(at, SPEC_OPERATORS);

	if (*at == '"' || *at == '\'')
		length = (size_t)(strchrnul(at + 1, *at) - at) + (strchr(at + 1, *at) != NULL);
	else if (*at == '(' || *at == ')')
		length = 1;
	else if (!length)
		length = strcspn(at, " \t()\"'" SPEC_OPERATORS);
	parser->at = at + length;
	return str_ndup(at, length);
}

static bool takes_word(struct parser *parser, const char *word)
{
	const char *at = parser->at + strspn(parser->at, " \t");

	if (*at == *word && str_eq(next_word(parser), word))
		return true;
	parser->at = at;
	return false;
}

static enum truth refuse(struct parser *parser)
{
	parser->problem =
		str_or(parser->problem, "it is not a comparison such as sys_platform == \"linux\"");
	return POSSIBLY;
}

/* The result has no names if there is no such variable. */
static struct variable variable_named(const char *name, const struct marker_values *values)
{
	const char *python = version_text(values->python);
	const struct variable variables[] = {
		{ "sys[._]platform", "linux", false },
		{ "platform_system", "Linux", false },
		{ "os[._]name", "posix", false },
		{ "implementation_name", "cpython", false },
		{ "platform[._]python_implementation|python_implementation", "CPython", false },
		{ "platform[._]machine", values->processor, false },
		{ "platform[._]version", values->kernel_version, false },
		{ "platform_release", values->kernel_release, true },
		{ "python_version", version_text(version_first(values->python, 2)), true },
		{ "python_full_version|implementation_version", python, true },
		{ "extra", values->extra, false },
		{ values->has_sets ? "extras|dependency_groups" : "extra", "", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (str_matches(name, variables[i].names))
			return variables[i];
	return (struct variable){ 0 };
}

/* Texts that are no versions have no order, so only the equality in >= and <= can hold. */
static enum truth compare(struct parser *parser, const char *left, const char *relation,
                          const char *right, bool are_versions)
{
	const char *term = str_fmt("%s%s", relation, str_trim(right));
	bool holds;

	if (str_ends(relation, "in"))
		holds = str_has(right, left) == str_eq(relation, "in");
	else if (are_versions && pep440_is_term(term) && !strpbrk(term, ",|"))
		holds = (str_eq(relation, "===") || pep440_is_version(left)) &&
		        pep440_term_allows(term, left);
	else if (str_matches(relation, "~=|==="))
		return refuse(parser);
	else
		holds = relation[1] && str_eq(left, right) == (*relation != '!');
	return holds ? CERTAINLY : NEVER;
}

static const char *unquoted(const char *word)
{
	return str_matches(word, "\"*\"|'*'") ? str_ndup(word + 1, strlen(word) - 2) : NULL;
}

static enum truth read_comparison(struct parser *parser)
{
	const char *left = next_word(parser);
	const char *relation = takes_word(parser, "not") ? str_fmt("not %s", next_word(parser))
	                                                 : next_word(parser);
	const char *right = next_word(parser);
	const char *text = str_or(unquoted(left), unquoted(right));
	const char *name = unquoted(left) ? right : left;
	struct variable variable = variable_named(name, parser->values);

	if (!text || !variable.names || !str_matches(relation, "in|not in|[<>]|[<>=!~]=|==="))
		return refuse(parser);
	if (!variable.value)
		return POSSIBLY;
	if (str_matches(name, "extra|extras|dependency_groups")) {
		text = package_name_tidy(text);
		if (strlist_has(*name == 'e' ? parser->values->extras : parser->values->groups,
		                text))
			variable.value = text;
	}
	return name == left ? compare(parser, variable.value, relation, text, variable.is_version)
	                    : compare(parser, text, relation, variable.value, variable.is_version);
}

static enum truth read_alternatives(struct parser *parser, int depth);

static enum truth read_operand(struct parser *parser, int depth)
{
	if (!takes_word(parser, "("))
		return read_comparison(parser);
	if (depth == MAX_MARKER_DEPTH) {
		parser->problem = str_fmt("its brackets are nested deeper than the limit of %d",
		                          MAX_MARKER_DEPTH);
		return POSSIBLY;
	}

	enum truth truth = read_alternatives(parser, depth + 1);

	return takes_word(parser, ")") ? truth : refuse(parser);
}

static enum truth read_alternatives(struct parser *parser, int depth)
{
	enum truth any = NEVER;

	do {
		enum truth all = CERTAINLY;

		do
			all = truth_and(all, read_operand(parser, depth));
		while (takes_word(parser, "and"));
		any = truth_or(any, all);
	} while (takes_word(parser, "or"));
	return any;
}

static enum truth read_marker(const char *text, const struct marker_values *values,
                              struct error *error)
{
	struct parser parser = { text, values, NULL };
	enum truth truth = read_alternatives(&parser, 0);

	if (*next_word(&parser))
		refuse(&parser);
	if (parser.problem)
		fail(error, "%s", parser.problem);
	return parser.problem ? POSSIBLY : truth;
}

/* Where Python's third number is unknown, the answer is certain if it is the same for each. */
enum truth marker_holds(const char *text, const struct marker_values *values, struct error *error)
{
	struct marker_values trial = *values;
	bool tries_patches = values->python.count == 2 &&
	                     str_matches(text, "*python_full_version*|*implementation_version*");

	trial.python.count += tries_patches;

	enum truth truth = read_marker(text, &trial, error);

	while (tries_patches && truth != POSSIBLY && trial.python.part[2]++ < LAST_PYTHON_PATCH)
		if (read_marker(text, &trial, error) != truth)
			return POSSIBLY;
	return truth;
}
