#include "explain/signatures.h"

#include "base/pool.h"

struct macro {
	const char *name, *is;
};

struct shared {
	LIST_OF(macro_list, const struct macro) macros;
	const char *relays;
	struct family_list families;
};

struct part {
	struct signature_list signatures;
};

static const struct column signature_columns[] = {
	COLUMN(signature, keys),          COLUMN(signature, causes),
	COLUMN(signature, samples),       COLUMN(signature, match),
	COLUMN(signature, unless),        COLUMN(signature, facts),
	COLUMN(signature, given),         COLUMN(signature, says),
	COLUMN(signature, fix),           COLUMN(signature, rank),
	COLUMN(signature, kind),          COLUMN(signature, check),
	COLUMN(signature, codes),         COLUMN(signature, in_listings),
	COLUMN(signature, reads_command), COLUMN(signature, when),
	COLUMN(signature, near),          COLUMN(signature, clears),
	COLUMN(signature, is_failure),    { 0 },
};

static const struct column part_columns[] = { ROWS_COLUMN(part, signatures, signature_columns),
	                                      { 0 } };

static const struct column macro_columns[] = { COLUMN(macro, name), COLUMN(macro, is), { 0 } };

static const struct column family_columns[] = {
	COLUMN(family, names), COLUMN(family, cause), COLUMN(family, parts), { 0 }
};

static const struct column shared_columns[] = {
	ROWS_COLUMN(shared, families, family_columns),
	ROWS_COLUMN(shared, macros, macro_columns),
	COLUMN(shared, relays),
	{ 0 },
};

struct data_file signatures_file = { "data/signatures.cfg", shared_columns, sizeof(struct shared),
	                             NULL };

static const struct shared *shared(void)
{
	return data_load(&signatures_file);
}

struct family_list families(void)
{
	return shared()->families;
}

struct situations {
	struct situation_list situations;
};

static const struct column situation_columns[] = {
	COLUMN(situation, of),     COLUMN(situation, when),
	COLUMN(situation, match),  COLUMN(situation, cause),
	COLUMN(situation, says),   COLUMN(situation, fix),
	COLUMN(situation, sample), { 0 },
};

static const struct column situations_columns[] = {
	ROWS_COLUMN(situations, situations, situation_columns),
	{ 0 },
};

struct data_file situations_file = { "data/situations.cfg", situations_columns,
	                             sizeof(struct situations), NULL };

struct situation_list situations(void)
{
	return ((const struct situations *)data_load(&situations_file))->situations;
}

#define PART(name)                                                                                 \
	{                                                                                          \
		"data/signatures/" name ".cfg", part_columns, sizeof(struct part), NULL            \
	}

/* Of two signatures that see one line, the earlier is shown. */
static struct data_file parts[] = {
	PART("installers"), PART("compilers"),     PART("plugins"),  PART("containers"),
	PART("host"),       PART("extensions"),    PART("loader"),   PART("cudnn"),
	PART("builds"),     PART("architectures"), PART("driver"),   PART("kernel"),
	PART("cpu"),        PART("lookalikes"),    PART("settings"), PART("guesses"),
};

struct signature_list signatures(void)
{
	struct signature_list *all = pool_memory("signatures", sizeof(*all));

	if (all->count)
		return *all;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const struct part *part = data_load(&parts[i]);

		for_each (const struct signature, row, part->signatures)
			list_add(all, row);
	}
	return *all;
}

size_t signature_index(const struct signature *signature)
{
	struct signature_list all = signatures();
	size_t index = 0;

	while (all.items[index] != signature)
		index++;
	return index;
}

/* The length of the class, the count, the escape or the group's opening at `at`; or else 1. */
static size_t syntax_length(const char *at)
{
	if (*at == '[') {
		size_t first = at[1] == '^' ? 3 : 2;

		return first + strcspn(at + first, "]") + 1;
	}
	if (*at == '{')
		return strcspn(at, "}") + 1;
	if (str_starts(at, "(?"))
		return 2 + strcspn(at + 2, ":=!)") + 1;
	return *at == '\\' || str_starts(at, "::") ? 2 : 1;
}

/* The length of the spaces and stops at `at`, without one that a count follows. */
static size_t separator_length(const char *at)
{
	size_t length = str_starts(at, "::") ? 0 : strspn(at, " :,;");

	return length - (length && at[length] && strchr("?*+{", at[length]));
}

static const char *lenient(const char *pattern)
{
	struct strbuf result = { 0 };

	for (size_t length; *pattern; pattern += length) {
		if ((length = separator_length(pattern)))
			strbuf_add(&result, strspn(pattern, " ") >= length
			                            ? "[ :,;]+"
			                            : "(?:[ :,;.!]*[:,;.!] ?| )");
		else if ((length = syntax_length(pattern)) == 1 && strchr("'\"", *pattern))
			strbuf_add(&result, "['\"]");
		else if (*pattern == '^')
			strbuf_add(&result, "\\G");
		else
			strbuf_add_bytes(&result, pattern, length);
	}
	return strbuf_text(&result);
}

const char *signature_expand(const char *pattern)
{
	for_each (const struct macro, macro, shared()->macros)
		pattern = str_replace(pattern, macro->name, macro->is);
	return lenient(pattern);
}

bool is_relay(const char *path)
{
	return str_matches(path, shared()->relays);
}
