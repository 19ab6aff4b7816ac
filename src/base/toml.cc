#include "base/toml.h"

#include <cstdio>

/* Some of its assertions fail on invalid text that it goes on to refuse. */
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

static json_t *converted(const toml::node &node)
{
	if (const auto *text = node.as_string())
		return json_string_nocheck(text->get().c_str());
	if (const auto *number = node.as_integer())
		return json_integer(number->get());
	if (const auto *flag = node.as_boolean())
		return json_boolean(flag->get());
	if (const auto *array = node.as_array()) {
		json_t *items = json_array();

		for (const auto &item : *array)
			json_array_append_new(items, converted(item));
		return items;
	}
	if (const auto *table = node.as_table()) {
		json_t *members = json_object();

		for (const auto &[key, value] : *table)
			json_object_set_new_nocheck(members, key.data(), converted(value));
		return members;
	}
	return json_null();
}

json_t *toml_to_json(const char *text, struct toml_failure *failure)
{
	const toml::parse_result result = toml::parse(text);

	if (result)
		return converted(result.table());

	const std::string_view cause = result.error().description();

	failure->line = result.error().source().begin.line;
	std::snprintf(failure->cause, sizeof(failure->cause), "%.*s",
	              static_cast<int>(cause.size()), cause.data());
	return nullptr;
}

static toml_position position_of(const toml::source_position &position)
{
	return { position.line, position.column };
}

static void walk(const toml::node &node, const toml::key *key, toml_visitor *visit, void *parent)
{
	const toml_node told = { node.is_string()  ? TOML_TEXT
		                 : node.is_array() ? TOML_ARRAY
		                 : node.is_table() ? TOML_TABLE
		                                   : TOML_OTHER,
		                 key ? key->data() : nullptr,
		                 node.is_string() ? node.as_string()->get().c_str() : nullptr,
		                 position_of(key ? key->source().begin : node.source().begin),
		                 position_of(node.source().begin),
		                 position_of(node.source().end) };
	void *own = visit(parent, &told);

	if (const auto *array = node.as_array())
		for (const auto &item : *array)
			walk(item, nullptr, visit, own);
	if (const auto *table = node.as_table())
		for (const auto &[name, value] : *table)
			walk(value, &name, visit, own);
}

void toml_walk(const char *text, toml_visitor *visit, void *parent)
{
	const toml::parse_result result = toml::parse(text);

	if (result)
		walk(result.table(), nullptr, visit, parent);
}
