/* The history of cuDNN's and the toolkit's APIs. data/symbols.cfg explains the columns. */
#ifndef CUDACFG_SYMBOLS_H
#define CUDACFG_SYMBOLS_H

#include "catalog/table.h"

struct symbol_history {
	const char *names;
	int added, removed;   /* majors; 0 where none is known */
	struct version since; /* for the toolkit, in place of `added` */
	const char *instead;  /* what code does without it, or NULL */
};

extern struct data_file symbols_file;

/* All zero for a name that the table does not have. */
struct symbol_history cudnn_symbol_history(const char *name);
struct symbol_history cuda_symbol_history(const char *name);

#endif
