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

struct gpu_tables {
	LIST_OF(gpu_names_list, const struct gpu_names) gpus;
	struct strlist display_cards;
	LIST_OF(pci_range_list, const struct pci_range) pci_ids;
	LIST_OF(tegra_chip_list, const struct tegra_chip) tegra_chips;
};

static const struct column gpu_columns[] = { COLUMN(gpu_names, sm),
	                                     COLUMN(gpu_names, names),
	                                     { 0 } };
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
static const struct column tables[] = {
	ROWS_COLUMN(gpu_tables, gpus, gpu_columns),
	COLUMN(gpu_tables, display_cards),
	ROWS_COLUMN(gpu_tables, pci_ids, pci_columns),
	ROWS_COLUMN(gpu_tables, tegra_chips, tegra_columns),
	{ 0 },
};

struct data_file gpus_file = { "data/gpus.cfg", tables, sizeof(struct gpu_tables), NULL };

/* In lower case, with "RTX3090", "1080Ti" and "6000ada" parted as the table writes them. */
static struct strlist words_of(const char *name)
{
	const char *text = str_replace(str_replace(str_lower(name), "ada", " ada"), "pro", " pro ");
	struct strlist words = { 0 };

	for_each (const char, word, strlist_split(text, " \t-_()[],/")) {
		size_t brand =
			str_matches(word, "[gr]tx[0-9a]*|gt[0-9]*") ? 2 + (word[2] == 'x') : 0;
		size_t length = strlen(word);

		if (str_matches(word, "*[0-9]ti"))
			length -= 2;
		if (brand)
			list_add(&words, str_ndup(word, brand));
		list_add(&words, str_ndup(word + brand, length - brand));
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
		if (!str_matches(word, "nvidia|geforce|tesla|ti|super"))
			list_add(&kept, word);
	return kept;
}

struct matches {
	int sm;
	bool disagree;
	size_t length;
	struct strlist choices;
};

static void add_match(struct matches *matches, const char *name, int sm, size_t length)
{
	if (length < matches->length)
		return;
	if (length > matches->length)
		*matches = (struct matches){ .sm = sm, .length = length };
	matches->disagree |= sm != matches->sm;
	list_add(&matches->choices, str_fmt("%s (sm_%d)", name, sm));
}

int gpu_name_to_sm(const char *name, struct error *error)
{
	const struct gpu_tables *table = data_load(&gpus_file);
	struct strlist given = words_of(name);
	struct strlist abbreviation = without_fillers(given);
	struct matches full = { 0 };
	struct matches abbreviated = { 0 };

	for_each (const struct gpu_names, row, table->gpus) {
		for_each (const char, known, row->names) {
			struct strlist words = words_of(known);

			if (appear_in_order(words, given))
				add_match(&full, known, row->sm, words.count);
			else if (appear_in_order(abbreviation, words))
				add_match(&abbreviated, known, row->sm, 1);
		}
	}

	const struct matches *matches = full.sm ? &full : &abbreviated;

	if (!matches->sm)
		return fail(error, "no GPU called '%s' is known; give its architecture with --arch",
		            name);
	if (matches->disagree)
		return fail(error, "'%s' could be %s; give the full name", name,
		            strlist_join(matches->choices, ", "));
	return matches->sm;
}

bool gpu_is_display_card(const char *name)
{
	const struct gpu_tables *table = data_load(&gpus_file);
	struct strlist words = words_of(str_or(name, ""));

	for_each (const char, card, table->display_cards)
		if (appear_in_order(words_of(card), words))
			return true;
	return false;
}

int gpu_pci_id_to_sm(const char *id)
{
	const struct gpu_tables *table = data_load(&gpus_file);
	long number = id ? strtol(id, NULL, 16) : 0;

	for_each (const struct pci_range, range, table->pci_ids)
		if (number >= strtol(range->first, NULL, 16) &&
		    number <= strtol(range->last, NULL, 16))
			return range->sm;
	return 0;
}

int gpu_tegra_to_sm(struct strlist compatible, const char *release)
{
	const struct gpu_tables *table = data_load(&gpus_file);
	int by_release = 0;

	for_each (const struct tegra_chip, row, table->tegra_chips) {
		if (strlist_has(compatible, str_fmt("nvidia,%s", row->chip)))
			return row->sm;
		if (row->release && str_has(release, row->release))
			by_release = row->sm;
	}
	return by_release;
}
