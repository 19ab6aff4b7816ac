/*
 * The tables of data/, read into plain structs.
 *
 * Each struct has a list of columns that names its fields. A file is itself a row, whose columns
 * are its tables. A key that no column names, or a value of the wrong type, is refused, so a
 * misspelling cannot pass for a missing value. A key that a row leaves out reads as NULL, 0, false,
 * unknown or empty. A long, plain table may instead be an array of texts, each with its values in
 * the order of the columns and "-" for none.
 *
 * The syntax is a part of libconfig's: `key = value;`, spaced like that, with # comments and no
 * empty lists. libconfig itself would take a third of the time of `flags` to read it.
 *
 * Tables do not come from the pool: they last as long as the process.
 */
#ifndef CUDACFG_TABLE_H
#define CUDACFG_TABLE_H

#include <stddef.h>

#include "base/list.h"
#include "base/version.h"

enum column_type {
	COLUMN_TEXT,
	COLUMN_SPEC, /* text that must be a version spec */
	COLUMN_VERSION,
	COLUMN_INT,
	COLUMN_FLAG,
	COLUMN_LIST,
	COLUMN_ROWS,
};

struct column {
	const char *key;
	enum column_type type;
	size_t offset;
	const struct column *columns; /* for COLUMN_ROWS: those of its rows, and their size */
	size_t row_size;
};

/* Each makes the column for one field of `struct row`. A list of columns ends with { 0 }. */
/* clang-format off */
#define COLUMN(row, field) \
	{ .key = #field, .offset = offsetof(struct row, field), \
	  .type = _Generic(((struct row *)0)->field, const char *: COLUMN_TEXT, int: COLUMN_INT, \
	                   bool: COLUMN_FLAG, struct version: COLUMN_VERSION, \
	                   struct strlist: COLUMN_LIST) }
#define SPEC_COLUMN(row, field) \
	{ .key = #field, .offset = offsetof(struct row, field), .type = COLUMN_SPEC }
#define ROWS_COLUMN(row, field, their_columns) \
	{ .key = #field, .offset = offsetof(struct row, field), .type = COLUMN_ROWS, \
	  .columns = (their_columns), .row_size = sizeof(**((struct row *)0)->field.items) }
/* clang-format on */

struct data_file {
	const char *name; /* "data/cuda.cfg" */
	const struct column *columns;
	size_t size;
	const void *content; /* once it is loaded */
};

/* The compiled-in file's struct, read on the first call. A fault in it is a bug, and aborts. */
const void *data_load(struct data_file *file);

/* Fills a zeroed row from one text of a long table, which it cuts up and points into. */
bool table_read_words(char *text, const struct column *columns, void *row, struct error *error);

/* Reads `text` as if it were that file. A failure names the line. */
const void *data_parse(const struct data_file *file, const char *text, struct error *error);

#endif
