/* The tables of data/. A file is parsed when one of its tables is first asked for. */
#ifndef CUDACFG_BASE_DATA_H
#define CUDACFG_BASE_DATA_H

#include <libconfig.h>

#include "base/list.h"
#include "base/version.h"

typedef const config_setting_t data_row;

/* Declares `data_row *row` and visits each row of the table `name` in data/FILE.cfg. */
#define for_each_row(row, file, name)                                                              \
	for (data_row *row##_table = data_table(file, name), *row = data_next(row##_table, NULL);  \
	     row; row = data_next(row##_table, row))

data_row *data_table(const char *file, const char *name);
data_row *data_next(data_row *table, data_row *row);

/* The first row whose `key` is that text; or is a spec that the version matches. Or NULL. */
data_row *data_find(const char *file, const char *name, const char *key, const char *text);
data_row *data_match(const char *file, const char *name, const char *key, struct version version);

/* A missing field, or any field of a NULL row, reads as NULL, 0, false, unknown or empty. */
const char *row_text(data_row *row, const char *key);
int row_int(data_row *row, const char *key);
bool row_flag(data_row *row, const char *key);
struct version row_version(data_row *row, const char *key);
struct strlist row_list(data_row *row, const char *key);

/* Frees the tables, and with them every text that a row gave out. */
void data_release(void);

#endif
