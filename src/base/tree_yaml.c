/* The part of tree.h that reads YAML, with libyaml. */
#include "base/tree.h"

#include <yaml.h>

#include "base/bounds.h"

struct yaml_reading {
	yaml_parser_t parser;
	json_t *anchors;
	const char *problem; /* one that is not libyaml's; or NULL */
};

static json_t *read_value(struct yaml_reading *reading, int depth);

static json_t *read_sequence(struct yaml_reading *reading, int depth)
{
	json_t *items = json_array();

	for (json_t *item; (item = read_value(reading, depth));)
		json_array_append_new(items, item);
	return items;
}

static json_t *read_mapping(struct yaml_reading *reading, int depth)
{
	json_t *members = json_object();

	for (json_t *key; (key = read_value(reading, depth)); json_decref(key))
		json_object_set_new(members, json_string_value(key), read_value(reading, depth));
	return members;
}

/* An alias shares its anchor's value, so a small file cannot grow into a huge tree. */
static json_t *value_of(struct yaml_reading *reading, const yaml_event_t *event, int depth)
{
	const yaml_char_t *anchor = NULL;
	json_t *value = NULL;

	if (event->type == YAML_ALIAS_EVENT) {
		value = json_object_get(reading->anchors, (const char *)event->data.alias.anchor);
		return value ? json_incref(value) : json_null();
	}
	if (event->type == YAML_SCALAR_EVENT) {
		anchor = event->data.scalar.anchor;
		value = json_string_nocheck((const char *)event->data.scalar.value);
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		anchor = event->data.sequence_start.anchor;
		value = read_sequence(reading, depth + 1);
	} else if (event->type == YAML_MAPPING_START_EVENT) {
		anchor = event->data.mapping_start.anchor;
		value = read_mapping(reading, depth + 1);
	} else if (event->type == YAML_STREAM_START_EVENT ||
	           event->type == YAML_DOCUMENT_START_EVENT) {
		value = read_value(reading, depth);
	}
	if (anchor)
		json_object_set(reading->anchors, (const char *)anchor, value);
	return value;
}

/* NULL at the end of a sequence, a mapping or the text, and after an error. */
static json_t *read_value(struct yaml_reading *reading, int depth)
{
	yaml_event_t event;

	if (depth > MAX_YAML_DEPTH)
		reading->problem =
			str_fmt("it is nested deeper than the limit of %d", MAX_YAML_DEPTH);
	if (reading->problem || reading->parser.error ||
	    !yaml_parser_parse(&reading->parser, &event))
		return NULL;

	json_t *value = value_of(reading, &event, depth);

	yaml_event_delete(&event);
	return value;
}

json_t *tree_from_yaml(const char *text, const char *name, struct error *error)
{
	struct yaml_reading reading = { .anchors = tree_keep(json_object()) };

	yaml_parser_initialize(&reading.parser);
	yaml_parser_set_input_string(&reading.parser, (const unsigned char *)text, strlen(text));

	json_t *tree = tree_keep(read_value(&reading, 0));
	const char *problem = str_or(reading.problem, reading.parser.problem);

	if (problem || !tree)
		fail(error, "%s:%zu: not valid YAML: %s", name,
		     reading.parser.problem_mark.line + 1, str_or(problem, "it has no content"));
	yaml_parser_delete(&reading.parser);
	return problem ? NULL : tree;
}
