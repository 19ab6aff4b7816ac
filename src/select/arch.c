#include "select/arch.h"

#include "base/data.h"
#include "base/pool.h"
#include "scan/identity.h"

static int compare_arches(const void *a, const void *b)
{
	const struct arch *first = *(const struct arch *const *)a;
	const struct arch *second = *(const struct arch *const *)b;

	return first->sm != second->sm ? first->sm - second->sm
	                               : strcmp(first->suffix, second->suffix);
}

void arch_add(struct arch_list *list, int sm, const char *suffix)
{
	struct arch *arch = NEW(struct arch);

	*arch = (struct arch){ sm, suffix };
	for_each (struct arch, known, *list)
		if (compare_arches(&known, &arch) == 0)
			return;
	list_add(list, arch);
	qsort(list->items, list->count, sizeof(void *), compare_arches);
}

static bool parse_one(struct arch_list *list, const char *word)
{
	for_each (const char, prefix, STRLIST("sm_", "sm", "compute_"))
		word = str_or(str_skip(word, prefix), word);
	for_each (const char, decoration, STRLIST("+ptx", "-real", "-virtual"))
		word = str_replace(word, decoration, "");

	struct version number = version_parse(word);
	const char *suffix = word + strspn(word, "0123456789.");
	bool dotted = number.count == 2 && number.part[0] < 100 && number.part[1] < 10;
	int sm = dotted ? number.part[0] * 10 + number.part[1] : number.part[0];

	if ((number.count != 1 && !dotted) || sm < 20 || sm > 999 ||
	    (*suffix && !str_matches(suffix, "a|f")))
		return false;
	arch_add(list, sm, suffix);
	return true;
}

bool arch_parse(struct arch_list *list, const char *text, struct error *error)
{
	struct strlist words = strlist_split(text, ",; \t");

	for_each (const char, word, words.count ? words : STRLIST(text))
		if (!parse_one(list, str_lower(word)))
			return fail(error, "'%s' is not a GPU architecture such as sm_86 or 8.6",
			            word);
	return true;
}

struct strlist arch_names(struct arch_list list, const char *prefix)
{
	struct strlist names = { 0 };

	for_each (struct arch, arch, list)
		list_add(&names, str_fmt("%s%d%s", prefix, arch->sm, arch->suffix));
	return names;
}

bool cuda_is_known(struct version cuda)
{
	struct version newest = { 0 };

	for_each_row (row, "cuda", "toolkits")
		newest = row_version(row, "cuda");
	return cuda.count && version_compare(version_first(cuda, 2), newest) <= 0;
}

const char *arch_toolkits(const struct arch *arch)
{
	for_each_row (row, "cuda", "targets")
		if (row_int(row, "sm") == arch->sm)
			return row_text(row, *arch->suffix ? arch->suffix : "cuda");
	return NULL;
}

struct targets targets_of(const struct inventory *inventory, const struct toolkit *toolkit)
{
	struct targets targets = { .cuda = toolkit->install.version };

	if (toolkit->nvcc)
		targets.stated = nvcc_targets(inventory, toolkit->nvcc);
	return targets;
}

enum support targets_support(const struct targets *targets, const struct arch *arch)
{
	const char *toolkits = arch_toolkits(arch);

	if (targets->stated.count)
		return strlist_has(targets->stated, str_fmt("%d%s", arch->sm, arch->suffix))
		               ? SUPPORTED
		               : UNSUPPORTED;
	if (version_matches(targets->cuda, toolkits))
		return SUPPORTED;
	if (!targets->cuda.count || (!toolkits && !cuda_is_known(targets->cuda)))
		return SUPPORT_UNKNOWN;
	/* A runtime that tells only its major may be any release of that major. */
	if (targets->cuda.count == 1 &&
	    version_matches((struct version){ { targets->cuda.part[0], 99 }, 2 }, toolkits))
		return SUPPORT_UNKNOWN;
	return UNSUPPORTED;
}

static struct arch_list plain_targets(const struct targets *targets)
{
	struct arch_list list = { 0 };

	for_each (const char, name, targets->stated)
		if (str_to_int(name) > 0)
			arch_add(&list, str_to_int(name), "");
	if (list.count)
		return list;
	for_each_row (row, "cuda", "targets")
		if (version_matches(targets->cuda, row_text(row, "cuda")))
			arch_add(&list, row_int(row, "sm"), "");
	return list;
}

int targets_best_for(const struct targets *targets, int sm)
{
	int best = 0;

	for_each (struct arch, arch, plain_targets(targets))
		if (arch->sm <= sm)
			best = arch->sm;
	return best;
}

int targets_oldest_from(const struct targets *targets, int sm)
{
	for_each (struct arch, arch, plain_targets(targets))
		if (arch->sm >= sm)
			return arch->sm;
	return 0;
}
