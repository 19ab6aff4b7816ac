#include "report/extract.h"

#include "base/bounds.h"
#include "base/str.h"
#include "report/nodeset.h"
#include "report/report_target.h"

/* An object, measured before the parser spends some 200 bytes on each of its values. */
struct span {
	const char *start;
	size_t length;
	size_t values;
	size_t blanks;
};

static const char *skip_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static bool starts_report(const char *text)
{
	return *text == '{' && str_starts(skip_space(text + 1), "\"schema\"");
}

/* Returns the closing quote, or the last byte of a string that is cut off. */
static const char *end_of_string(const char *at)
{
	for (at++;; at++) {
		at += strcspn(at, "\"\\{\n");
		if (*at == '"')
			return at;
		if (!*at || *at == '\n' || starts_report(at))
			return at - 1;
		at += *at == '\\' && at[1];
	}
}

/* An object that is cut off ends where the next report starts. */
static struct span measure_object(const char *start)
{
	struct span span = { .start = start, .values = 1 };
	const char *at = start + 1;
	char previous = '{';

	for (size_t depth = 1; depth && *at; at++) {
		if (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') {
			span.blanks++;
			continue;
		}
		if (*at == '{' && previous != ':' && starts_report(at))
			break;
		previous = *at;
		span.values += *at == '{' || *at == '[' || *at == ',';
		if (*at == '"')
			at = end_of_string(at);
		else if (*at == '{' || *at == '[')
			depth++;
		else if (*at == '}' || *at == ']')
			depth--;
	}
	span.length = (size_t)(at - start);
	return span;
}

static const char *excess_of(struct span span)
{
	if (span.length > MAX_REPORT)
		return str_fmt("its report is larger than the limit of %d MiB", MAX_REPORT / MIB);
	if (span.values > MAX_REPORT_VALUES)
		return str_fmt("its report has more than the limit of %d values",
		               MAX_REPORT_VALUES);
	if (span.values > 50 && span.values > (span.length - span.blanks) / MIN_BYTES_PER_VALUE)
		return str_fmt("its report has more than the limit of one value in %d bytes",
		               MIN_BYTES_PER_VALUE);
	return NULL;
}

static const char *problem_of(const json_t *report, const json_error_t *error)
{
	if (!report && json_error_code(error) == json_error_premature_end_of_input)
		return "its report is cut off";
	if (!report)
		return str_fmt("its report is broken at line %d: %s", error->line, error->text);
	if (!json_object_get(report, "schema") ||
	    !json_is_array(json_object_get(report, "toolkits")) ||
	    !json_is_array(json_object_get(report, "cudnns")))
		return "this JSON is not a report of `cudacfg detect --json`";
	if (!json_is_integer(json_object_get(report, "schema")))
		return "its \"schema\" is not a whole number";
	if (json_integer_value(json_object_get(report, "schema")) != 1)
		return "its report is from a later cudacfg";
	return target_type_error(report);
}

/* A report that is cut off mostly still tells whose it is. */
static const char *hostname_in(struct span span)
{
	const char *key = memmem(span.start, span.length, "\"hostname\":", strlen("\"hostname\":"));
	const char *name = key ? str_skip(skip_space(key + strlen("\"hostname\":")), "\"") : NULL;
	size_t length = name ? strcspn(name, "\"\n") : 0;

	return length && length <= MAX_NODE_NAME && name[length] == '"' ? str_ndup(name, length)
	                                                                : NULL;
}

static const char *hostname_of(const json_t *report)
{
	const char *name =
		json_string_value(json_object_get(json_object_get(report, "host"), "hostname"));

	return name && *name ? str_ndup(name, strnlen(name, MAX_NODE_NAME)) : NULL;
}

static void read_object(struct extractor *extractor, struct extract *extract)
{
	struct span span = measure_object(extractor->at);
	json_error_t error = { 0 };

	extractor->at += span.length;
	extract->is_fragment = !starts_report(span.start);
	extract->problem = excess_of(span);
	if (!extract->problem) {
		/* A key appears twice where the lines of two reports have run together. */
		extract->report =
			json_loadb(span.start, span.length, JSON_REJECT_DUPLICATES, &error);
		extract->problem = problem_of(extract->report, &error);
	}
	extract->hostname = extract->report ? hostname_of(extract->report) : hostname_in(span);
	if (extract->problem) {
		json_decref(extract->report);
		extract->report = NULL;
		extractor->is_in_array = false;
	}
}

/* Banners have brackets too, so what follows them decides. */
static bool starts_json(const char *at, bool starts_line)
{
	const char *next = skip_space(at + 1);

	if (*at == '{')
		return *next == '"' || (starts_line && (!*next || *next == '}'));
	return starts_line && (*next == '{' || str_starts(next, "null"));
}

/* A line such as `"python": null`, or a word that only reports have, in whatever quotes. */
static bool is_piece_of_report(const char *at, bool starts_line)
{
	if (*at == '"' && starts_line)
		return str_starts(at + 1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_"), "\":");
	return *at == 'c' && str_starts(at, "cudnns");
}

/* Goes to the next object or array, or to the end. Says whether it passed pieces of a report. */
static bool skip_other_text(struct extractor *extractor)
{
	bool starts_line = true;
	bool has_pieces = false;
	const char *at = extractor->at;

	for (; *at && !((*at == '{' || *at == '[') && starts_json(at, starts_line)); at++) {
		has_pieces = has_pieces || is_piece_of_report(at, starts_line);
		starts_line = *at == '\n' || (starts_line && strchr(" \t\r[,", *at));
	}
	extractor->at = at;
	return has_pieces;
}

static bool refuse(struct extractor *extractor, struct extract *extract, const char *problem)
{
	*extract = (struct extract){ .problem = problem, .is_fragment = true };
	extractor->is_in_array = false;
	return true;
}

/* `at` is on the bracket or the comma before the item, unless the array is broken. */
static bool read_item(struct extractor *extractor, struct extract *extract)
{
	if (*extractor->at == '[' || *extractor->at == ',')
		extractor->at = skip_space(extractor->at + 1);
	if (!*extractor->at)
		return refuse(extractor, extract, "its array of reports is cut off");
	if (*extractor->at != '{')
		return refuse(extractor, extract, "an item of its array is not a report");
	read_object(extractor, extract);
	return true;
}

bool extract_next(struct extractor *extractor, struct extract *extract)
{
	*extract = (struct extract){ 0 };
	extractor->at = skip_space(extractor->at);
	if (extractor->is_in_array && *extractor->at != ']')
		return read_item(extractor, extract);
	if (skip_other_text(extractor))
		return refuse(extractor, extract,
		              "it has part of a report that lacks its start or is no longer JSON");
	extractor->is_in_array = *extractor->at == '[';
	return *extractor->at && read_item(extractor, extract);
}
