#include "catalog/gpus.h"

struct gpu_names {
	int sm;
	struct strlist names;
};

struct pci_range {
	const char *first, *last;
	int sm;
};

struct tegra_chip {
	const char *chip;
	int sm;
	const char *release;
};

struct other_maker {
	const char *maker, *words;
};

struct instance_type {
	const char *types, *gpu;
};

struct gpu_tables {
	LIST_OF(gpu_names_list, const struct gpu_names) gpus;
	struct strlist prefixes, suffixes;
	const char *fillers, *nvidia_words;
	LIST_OF(other_maker_list, const struct other_maker) other_makers;
	LIST_OF(instance_type_list, const struct instance_type) instance_types;
	struct strlist display_cards;
	LIST_OF(pci_range_list, const struct pci_range) pci_ids;
	LIST_OF(tegra_chip_list, const struct tegra_chip) tegra_chips;
};

static const struct column gpu_columns[] = { COLUMN(gpu_names, sm),
	                                     COLUMN(gpu_names, names),
	                                     { 0 } };
static const struct column maker_columns[] = {
	COLUMN(other_maker, maker),
	COLUMN(other_maker, words),
	{ 0 },
};
static const struct column instance_columns[] = {
	COLUMN(instance_type, types),
	COLUMN(instance_type, gpu),
	{ 0 },
};
static const struct column pci_columns[] = {
	COLUMN(pci_range, first),
	COLUMN(pci_range, last),
	COLUMN(pci_range, sm),
	{ 0 },
};
static const struct column tegra_columns[] = {
	COLUMN(tegra_chip, chip),
	COLUMN(tegra_chip, sm),
	COLUMN(tegra_chip, release),
	{ 0 },
};
static const struct column table_columns[] = {
	ROWS_COLUMN(gpu_tables, gpus, gpu_columns),
	COLUMN(gpu_tables, prefixes),
	COLUMN(gpu_tables, suffixes),
	COLUMN(gpu_tables, fillers),
	COLUMN(gpu_tables, nvidia_words),
	ROWS_COLUMN(gpu_tables, other_makers, maker_columns),
	ROWS_COLUMN(gpu_tables, instance_types, instance_columns),
	COLUMN(gpu_tables, display_cards),
	ROWS_COLUMN(gpu_tables, pci_ids, pci_columns),
	ROWS_COLUMN(gpu_tables, tegra_chips, tegra_columns),
	{ 0 },
};

struct data_file gpus_file = { "data/gpus.cfg", table_columns, sizeof(struct gpu_tables), NULL };

static const struct gpu_tables *tables(void)
{
	return data_load(&gpus_file);
}

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* The first of `parts` that the text starts with, or NULL. */
static const char *leading(const char *text, struct strlist parts)
{
	for_each (const char, part, parts)
		if (*text == *part && str_starts(text, part))
			return part;
	return NULL;
}

/* Splits "2xrtx4090d" into "rtx", "4090" and "d". A count before or after the model is dropped. */
static void add_parts(struct strlist *words, const char *word)
{
	size_t count = strspn(word, DIGITS);
	const char *part;

	if (count && count < 4 && word[count] == 'x')
		word += count + 1;
	for (; (part = leading(word, tables()->prefixes)); word += strlen(part))
		list_add(words, part);

	size_t letters = strspn(word, LETTERS);
	size_t model = letters + strspn(word + letters, DIGITS);
	const char *rest = word + model;
	struct strlist endings = { 0 };

	for (; (part = leading(rest, tables()->suffixes)); rest += strlen(part))
		list_add(&endings, part);
	/* Any other ending may mean another chip, as in "A10G" or "GTX 960M". */
	if (*rest && !str_matches(rest, "[0-9]|x[0-9]|x[0-9][0-9]|[0-9]*gb")) {
		list_add(words, word);
		return;
	}
	if (model)
		list_add(words, str_ndup(word, model));
	strlist_add_all(words, endings);
}

static struct strlist words_of(const char *name)
{
	struct strlist words = { 0 };

	for (const char *at = str_lower(name); *at;) {
		size_t length = strspn(at, LETTERS DIGITS);

		if (length)
			add_parts(&words, str_ndup(at, length));
		at += length + !length;
	}
	return words;
}

static bool appear_in_order(struct strlist part, struct strlist whole)
{
	size_t matched = 0;

	for_each (const char, word, whole)
		matched += matched < part.count && str_eq(word, part.items[matched]);
	return part.count && matched == part.count;
}

static struct strlist without_fillers(struct strlist words)
{
	struct strlist kept = { 0 };

	for_each (const char, word, words)
		if (!str_matches(word, tables()->fillers))
			list_add(&kept, word);
	return kept;
}

struct matches {
	int sm;
	bool disagree;
	size_t length;
	struct strlist models, choices;
};

static void add_match(struct matches *matches, const char *name, int sm, size_t length)
{
	if (length < matches->length)
		return;
	if (length > matches->length)
		*matches = (struct matches){ .sm = sm, .length = length };
	matches->disagree |= sm != matches->sm;
	list_add(&matches->models, name);
	list_add(&matches->choices, str_fmt("%s (sm_%d)", name, sm));
}

static bool has_word(struct strlist words, const char *patterns)
{
	for_each (const char, word, words)
		if (str_matches(word, patterns))
			return true;
	return false;
}

/* The maker, if the name is that of another maker's GPU; else NULL. */
static const char *other_maker_of(struct strlist words)
{
	if (has_word(words, tables()->nvidia_words))
		return NULL;
	for_each (const struct other_maker, row, tables()->other_makers)
		if (has_word(words, row->words))
			return row->maker;
	return NULL;
}

/* The name of the GPU in a cloud's instance type. Any other name is returned as it is. */
static const char *model_of(const char *name)
{
	const char *lower = str_lower(str_trim(name));
	const char *type = str_or(str_skip(lower, "ml."), lower);

	for_each (const struct instance_type, row, tables()->instance_types)
		if (str_matches(type, row->types))
			return str_or(row->gpu, "");
	return name;
}

static struct matches matches_of(struct strlist given)
{
	struct strlist abbreviation = without_fillers(given);
	struct matches full = { 0 };
	struct matches abbreviated = { 0 };

	for_each (const struct gpu_names, row, tables()->gpus) {
		for_each (const char, known, row->names) {
			struct strlist words = words_of(known);

			if (appear_in_order(words, given))
				add_match(&full, known, row->sm, words.count);
			else if (appear_in_order(abbreviation, words))
				add_match(&abbreviated, known, row->sm, 1);
		}
	}
	return full.sm ? full : abbreviated;
}

int gpu_name_to_sm(const char *name, struct error *error)
{
	struct strlist given = words_of(model_of(name));
	const char *maker = other_maker_of(given);

	if (maker)
		return fail(error, "'%s' is made by %s; CUDA runs only on NVIDIA's GPUs", name,
		            maker);

	struct matches matches = matches_of(given);

	if (!matches.sm)
		return fail(error, "no GPU called '%s' is known; give its architecture with --arch",
		            name);
	if (matches.disagree)
		return fail(error, "'%s' could be %s; give the full name", name,
		            strlist_join(matches.choices, ", "));
	return matches.sm;
}

struct strlist gpu_models(const char *name, int sm)
{
	if (name)
		return matches_of(words_of(model_of(name))).models;
	for_each (const struct gpu_names, row, tables()->gpus)
		if (row->sm == sm)
			return row->names;
	return (struct strlist){ 0 };
}

struct strlist gpu_names_in(const char *list)
{
	struct strlist names = { 0 };
	const char *start = list;
	bool in_brackets = false;

	for (const char *at = list; *start; at++) {
		in_brackets = *at == '(' || (in_brackets && *at != ')');
		if (*at && (in_brackets || !strchr(",;", *at)))
			continue;

		const char *name = str_trim(str_ndup(start, (size_t)(at - start)));

		strlist_add(&names, *name ? name : NULL);
		start = *at ? at + 1 : at;
	}
	return names.count ? names : STRLIST(list);
}

bool gpu_is_display_card(const char *name)
{
	struct strlist words = words_of(str_or(name, ""));

	for_each (const char, card, tables()->display_cards)
		if (appear_in_order(words_of(card), words))
			return true;
	return false;
}

int gpu_pci_id_to_sm(const char *id)
{
	long number = id ? strtol(id, NULL, 16) : 0;

	for_each (const struct pci_range, range, tables()->pci_ids)
		if (number >= strtol(range->first, NULL, 16) &&
		    number <= strtol(range->last, NULL, 16))
			return range->sm;
	return 0;
}

int gpu_tegra_to_sm(struct strlist compatible, const char *release)
{
	int by_release = 0;

	for_each (const struct tegra_chip, row, tables()->tegra_chips) {
		if (strlist_has(compatible, str_fmt("nvidia,%s", row->chip)))
			return row->sm;
		if (row->release && str_has(release, row->release))
			by_release = row->sm;
	}
	return by_release;
}
