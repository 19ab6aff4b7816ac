#include "catalog/table.h"

#include <libconfig.h>

#include "base/asset.h"
#include "base/pool.h"

/* What every LIST_OF looks like. */
struct any_list {
	const void **items;
	size_t count;
};

/* The blocks are chained, so that a leak checker sees them as still in use. */
static void *lasting_memory(size_t size)
{
	static void *newest;
	void **block = calloc(1, sizeof(void *) + size);

	if (!block)
		exit_out_of_memory();
	*block = newest;
	newest = block;
	return block + 1;
}

static const void *read_row(const config_setting_t *group, const struct column *columns,
                            size_t size, struct error *error);

static bool refuse(const config_setting_t *value, const char *problem, struct error *error)
{
	return fail(error, "line %u: '%s' %s", config_setting_source_line(value),
	            str_or(config_setting_name(value), "an item"), problem);
}

static bool read_word(const char *word, const struct column *column, void *field)
{
	switch (column->type) {
	case COLUMN_TEXT:
	case COLUMN_SPEC:
		*(const char **)field = word;
		return column->type == COLUMN_TEXT || version_spec_check(word, NULL);
	case COLUMN_VERSION:
		*(struct version *)field = version_parse(word);
		return ((struct version *)field)->count;
	case COLUMN_INT:
		*(int *)field = str_to_int(word);
		return *(int *)field >= 0;
	default:
		*(bool *)field = column->type == COLUMN_FLAG && str_eq(word, "true");
		return *(bool *)field;
	}
}

bool table_read_words(char *text, const struct column *columns, void *row, struct error *error)
{
	for (const char *word; (word = strtok_r(text, " ", &text)); columns++)
		if (!columns->key || (!str_eq(word, "-") &&
		                      !read_word(word, columns, (char *)row + columns->offset)))
			return fail(error, "has '%s' where it does not belong", word);
	return true;
}

/* A row that is written as one text. Its words are kept behind it. */
static const void *read_line(const config_setting_t *item, const struct column *table,
                             struct error *error)
{
	const char *text = config_setting_get_string(item);
	char *row = lasting_memory(table->row_size + strlen(text) + 1);
	struct error cause;

	if (table_read_words(memcpy(row + table->row_size, text, strlen(text) + 1), table->columns,
	                     row, &cause))
		return row;
	refuse(item, cause.message, error);
	return NULL;
}

static const void *read_item(const config_setting_t *item, const struct column *column,
                             struct error *error)
{
	if (column->columns && config_setting_type(item) == CONFIG_TYPE_GROUP)
		return read_row(item, column->columns, column->row_size, error);
	if (config_setting_type(item) == CONFIG_TYPE_STRING)
		return column->columns ? read_line(item, column, error)
		                       : config_setting_get_string(item);
	refuse(item, "has the wrong type", error);
	return NULL;
}

static bool read_list(const config_setting_t *value, const struct column *column, void *field,
                      struct error *error)
{
	struct any_list list = { .count = (size_t)config_setting_length(value) };

	list.items = lasting_memory((list.count + 1) * sizeof(void *));
	for (unsigned i = 0; i < list.count; i++) {
		list.items[i] = read_item(config_setting_get_elem(value, i), column, error);
		if (!list.items[i])
			return false;
	}
	memcpy(field, &list, sizeof(list));
	return true;
}

static bool read_field(const config_setting_t *value, const struct column *column, void *field,
                       struct error *error)
{
	static const int config_types[] = {
		[COLUMN_TEXT] = CONFIG_TYPE_STRING,    [COLUMN_SPEC] = CONFIG_TYPE_STRING,
		[COLUMN_VERSION] = CONFIG_TYPE_STRING, [COLUMN_INT] = CONFIG_TYPE_INT,
		[COLUMN_FLAG] = CONFIG_TYPE_BOOL,      [COLUMN_LIST] = CONFIG_TYPE_ARRAY,
		[COLUMN_ROWS] = CONFIG_TYPE_LIST,
	};

	if (config_setting_type(value) != config_types[column->type] &&
	    !(column->type == COLUMN_ROWS && config_setting_is_array(value)))
		return refuse(value, "has the wrong type", error);
	switch (column->type) {
	case COLUMN_TEXT:
	case COLUMN_SPEC:
	case COLUMN_VERSION:
		return read_word(config_setting_get_string(value), column, field) ||
		       refuse(value,
		              column->type == COLUMN_SPEC ? "is not a version spec"
		                                          : "is not a version",
		              error);
	case COLUMN_INT:
		*(int *)field = config_setting_get_int(value);
		return true;
	case COLUMN_FLAG:
		*(bool *)field = config_setting_get_bool(value);
		return true;
	default:
		return read_list(value, column, field, error);
	}
}

static bool read_member(const config_setting_t *value, const struct column *columns, char *row,
                        struct error *error)
{
	for (const struct column *column = columns; column->key; column++)
		if (strcmp(column->key, config_setting_name(value)) == 0)
			return read_field(value, column, row + column->offset, error);
	return refuse(value, "is not a key of this table", error);
}

static const void *read_row(const config_setting_t *group, const struct column *columns,
                            size_t size, struct error *error)
{
	char *row = lasting_memory(size);

	for (int i = 0; i < config_setting_length(group); i++)
		if (!read_member(config_setting_get_elem(group, (unsigned)i), columns, row, error))
			return NULL;
	return row;
}

const void *data_parse(const struct data_file *file, const char *text, struct error *error)
{
	/* The rows point into this, so it is never destroyed. */
	config_t *config = lasting_memory(sizeof(config_t));

	config_init(config);
	if (config_read_string(config, text))
		return read_row(config_root_setting(config), file->columns, file->size, error);
	fail(error, "line %d: %s", config_error_line(config), config_error_text(config));
	return NULL;
}

const void *data_load(struct data_file *file)
{
	struct error error;

	if (!file->content && !(file->content = data_parse(file, asset_text(file->name), &error))) {
		fprintf(stderr, "cudacfg: bug: %s, %s\n", file->name, error.message);
		abort();
	}
	return file->content;
}
