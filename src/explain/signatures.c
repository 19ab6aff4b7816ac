#include "explain/signatures.h"

static const struct column signature_columns[] = {
	COLUMN(signature, keys),        COLUMN(signature, causes),        COLUMN(signature, match),
	COLUMN(signature, unless),      COLUMN(signature, facts),         COLUMN(signature, says),
	COLUMN(signature, fix),         COLUMN(signature, sample),        COLUMN(signature, rank),
	COLUMN(signature, kind),        COLUMN(signature, stage),         COLUMN(signature, code),
	COLUMN(signature, in_listings), COLUMN(signature, reads_command), { 0 },
};

static const struct column macro_columns[] = { COLUMN(signature_macro, name),
	                                       COLUMN(signature_macro, is),
	                                       { 0 } };

static const struct column tables[] = {
	ROWS_COLUMN(signature_tables, macros, macro_columns),
	ROWS_COLUMN(signature_tables, signatures, signature_columns),
	{ 0 },
};

struct data_file signatures_file = { "data/signatures.cfg", tables, sizeof(struct signature_tables),
	                             NULL };

const struct signature_tables *signature_tables(void)
{
	return data_load(&signatures_file);
}

size_t signature_index(const struct signature *signature)
{
	size_t index = 0;

	while (signature_tables()->signatures.items[index] != signature)
		index++;
	return index;
}
