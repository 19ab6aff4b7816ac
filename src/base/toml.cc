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
