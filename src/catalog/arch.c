#include "catalog/arch.h"

#include "base/pool.h"

static int compare_arches(const void *a, const void *b)
{
	const struct arch *first = *(const struct arch *const *)a;
	const struct arch *second = *(const struct arch *const *)b;

	return first->sm != second->sm ? first->sm - second->sm
	                               : strcmp(first->suffix, second->suffix);
}

void arch_add(struct arch_list *list, int sm, const char *suffix)
{
	struct arch *arch = MAKE(struct arch, sm, suffix);

	for_each (struct arch, known, *list)
		if (compare_arches(&known, &arch) == 0)
			return;
	list_add(list, arch);
	list_sort(list, compare_arches);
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

const struct known_arch *arch_facts(int sm)
{
	for_each (const struct known_arch, known, cuda_tables()->arches)
		if (known->sm == sm)
			return known;
	return NULL;
}

const char *arch_toolkits(const struct arch *arch)
{
	const struct known_arch *known = arch_facts(arch->sm);

	if (!known)
		return NULL;
	if (!*arch->suffix)
		return known->cuda;
	return str_eq(arch->suffix, "a") ? known->a : known->f;
}

int arch_first_driver(int sm)
{
	const char *toolkits = arch_toolkits(&(struct arch){ sm, "" });

	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (version_matches(release->cuda, toolkits))
			return release_branch(release);
	return 0;
}

enum support arches_support(const struct toolkit_arches *toolkit, const struct arch *arch)
{
	const char *toolkits = arch_toolkits(arch);

	if (toolkit->stated.count)
		return strlist_has(toolkit->stated, str_fmt("%d%s", arch->sm, arch->suffix))
		               ? SUPPORTED
		               : UNSUPPORTED;
	if (version_matches(toolkit->cuda, toolkits))
		return SUPPORTED;
	if (!toolkit->cuda.count || (!toolkits && !cuda_is_known(toolkit->cuda)))
		return SUPPORT_UNKNOWN;
	/* A runtime that tells only its major may be any release of that major. */
	if (toolkit->cuda.count == 1 &&
	    version_matches((struct version){ { toolkit->cuda.part[0], 99 }, 2 }, toolkits))
		return SUPPORT_UNKNOWN;
	return UNSUPPORTED;
}

static struct arch_list plain_arches(const struct toolkit_arches *toolkit)
{
	struct arch_list list = { 0 };

	for_each (const char, name, toolkit->stated)
		if (str_to_int(name) > 0)
			arch_add(&list, str_to_int(name), "");
	if (list.count)
		return list;
	for_each (const struct known_arch, row, cuda_tables()->arches)
		if (version_matches(toolkit->cuda, row->cuda))
			arch_add(&list, row->sm, "");
	return list;
}

bool arch_is_tegra(int sm)
{
	return arch_facts(sm) && arch_facts(sm)->tegra;
}

bool arch_is_retired(int sm, struct version cuda)
{
	const char *toolkits = arch_toolkits(&(struct arch){ sm, "" });

	if (!toolkits || version_matches(cuda, toolkits))
		return false;

	struct version last = cuda_newest_matching(toolkits);

	return last.count && version_compare(cuda, last) > 0;
}

bool cuda_knows_sm(struct version cuda, int sm)
{
	return arches_support(&(struct toolkit_arches){ .cuda = cuda }, &(struct arch){ sm, "" }) !=
	       UNSUPPORTED;
}

int arches_best_for(const struct toolkit_arches *toolkit, int sm)
{
	int best = 0;

	for_each (struct arch, arch, plain_arches(toolkit))
		if (arch->sm == sm || (arch->sm < sm && !arch_is_tegra(arch->sm)))
			best = arch->sm;
	return best;
}

int arches_oldest_from(const struct toolkit_arches *toolkit, int sm)
{
	for_each (struct arch, arch, plain_arches(toolkit))
		if (arch->sm >= sm && !arch_is_tegra(arch->sm))
			return arch->sm;
	return 0;
}

struct arch_list arches_for_projects(const struct toolkit_arches *toolkit, int lowest_sm)
{
	struct arch_list wanted = { 0 };
	struct arch_list list = { 0 };

	arch_parse(&wanted, cuda_tables()->project_arches, NULL);
	for_each (struct arch, arch, wanted) {
		int sm = arches_oldest_from(toolkit, arch->sm > lowest_sm ? arch->sm : lowest_sm);

		if (sm)
			arch_add(&list, sm, "");
	}
	return list;
}

struct arch_list arches_without_families(const struct toolkit_arches *toolkit,
                                         struct arch_list list)
{
	struct arch_list plain = { 0 };

	for_each (struct arch, arch, list) {
		bool is_family = str_eq(arch->suffix, "f");

		arch_add(&plain, arch->sm, is_family ? "a" : arch->suffix);
		for_each (struct arch, later, plain_arches(toolkit))
			if (is_family && later->sm > arch->sm && later->sm / 10 == arch->sm / 10 &&
			    !arch_is_tegra(later->sm))
				arch_add(&plain, later->sm, "a");
	}
	return plain;
}
