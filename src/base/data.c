#include "base/data.h"

#include "base/asset.h"
#include "base/pool.h"

static struct data_file {
	const char *name;
	config_t config;
} files[16];

static const config_t *load(const char *name)
{
	struct data_file *file = files;

	while (file->name && !str_eq(file->name, name))
		file++;
	if (file->name)
		return &file->config;
	file->name = name;
	config_init(&file->config);
	if (!config_read_string(&file->config, asset_text(str_fmt("data/%s.cfg", name)))) {
		fprintf(stderr, "cudacfg: bug: data/%s.cfg:%d: %s\n", name,
		        config_error_line(&file->config), config_error_text(&file->config));
		abort();
	}
	return &file->config;
}

data_row *data_table(const char *file, const char *name)
{
	return config_setting_get_member(config_root_setting(load(file)), name);
}

data_row *data_next(data_row *table, data_row *row)
{
	return config_setting_get_elem(table, row ? (unsigned)config_setting_index(row) + 1 : 0);
}

data_row *data_find(const char *file, const char *name, const char *key, const char *text)
{
	for_each_row (row, file, name)
		if (str_eq(row_text(row, key), text))
			return row;
	return NULL;
}

data_row *data_match(const char *file, const char *name, const char *key, struct version version)
{
	for_each_row (row, file, name)
		if (version_matches(version, row_text(row, key)))
			return row;
	return NULL;
}

static data_row *field(data_row *row, const char *key)
{
	return row ? config_setting_get_member(row, key) : NULL;
}

const char *row_text(data_row *row, const char *key)
{
	data_row *value = field(row, key);

	return value ? config_setting_get_string(value) : NULL;
}

int row_int(data_row *row, const char *key)
{
	data_row *value = field(row, key);

	return value ? config_setting_get_int(value) : 0;
}

bool row_flag(data_row *row, const char *key)
{
	data_row *value = field(row, key);

	return value && config_setting_get_bool(value);
}

struct version row_version(data_row *row, const char *key)
{
	return version_parse(row_text(row, key));
}

struct strlist row_list(data_row *row, const char *key)
{
	data_row *array = field(row, key);
	struct strlist list = { 0 };

	for (int i = 0; array && i < config_setting_length(array); i++)
		strlist_add(&list, config_setting_get_string_elem(array, i));
	return list;
}

void data_release(void)
{
	for (struct data_file *file = files; file->name; file++) {
		config_destroy(&file->config);
		file->name = NULL;
	}
}
