/* The releases and the keys of data/theano.cfg, which explains the columns. */
#ifndef CUDACFG_TABLES_H
#define CUDACFG_TABLES_H

#include "catalog/table.h"

struct theano_release {
	const char *package, *version, *name, *device;
	const char *cudnn, *nvcc;
	const char *get;
	struct strlist conda, with;
	bool has_both_back_ends, is_aesara;
};

struct theano_key {
	const char *key, *values, *read_by, *retired_in;
};

struct theano_tables {
	LIST_OF(theano_release_list, const struct theano_release) releases;
	LIST_OF(theano_key_list, const struct theano_key) keys;
};

extern struct data_file theano_file;
const struct theano_tables *theano_tables(void);

#endif
