/* GPU architectures, and which of them a toolkit can compile for. */
#ifndef CUDACFG_ARCH_H
#define CUDACFG_ARCH_H

#include "catalog/cuda.h"

struct arch {
	int sm;             /* 90 */
	const char *suffix; /* "", "a" or "f" */
};

LIST_OF(arch_list, struct arch);

/* Keeps the list in rising order and free of repeats. */
void arch_add(struct arch_list *list, int sm, const char *suffix);
/* Adds each of a list such as "sm_86,sm_90a", "8.6;9.0" or "compute_75". */
bool arch_parse(struct arch_list *list, const char *text, struct error *error);

/* "90a" for each, after `prefix`. */
struct strlist arch_names(struct arch_list list, const char *prefix);

enum support {
	UNSUPPORTED,
	SUPPORTED,
	SUPPORT_UNKNOWN, /* the toolkit is newer than the tables, and does not say */
};

struct toolkit_arches {
	struct version cuda;
	struct strlist stated; /* by its nvcc; empty if the table has to serve */
};

enum support arches_support(const struct toolkit_arches *toolkit, const struct arch *arch);
/* Whether that release compiles for it. One that is newer than the tables is taken to. */
bool cuda_knows_sm(struct version cuda, int sm);
/* The newest architecture that is no newer than `sm`, or 0. A Tegra's counts only if it is `sm`. */
int arches_best_for(const struct toolkit_arches *toolkit, int sm);
/* The oldest architecture that is no older than `sm` and is not a Tegra's, or 0. */
int arches_oldest_from(const struct toolkit_arches *toolkit, int sm);

/* The architectures for a project when no GPU is known, none of them before `lowest_sm`. */
struct arch_list arches_for_projects(const struct toolkit_arches *toolkit, int lowest_sm);

/* The same GPUs for tools that know no sm_100f: each of that family, as sm_100a and so on. */
struct arch_list arches_without_families(const struct toolkit_arches *toolkit,
                                         struct arch_list list);

/* The toolkits that can target it, as a spec; or NULL if the tables do not know it. */
const char *arch_toolkits(const struct arch *arch);
/* Its row in the tables, or NULL. */
const struct known_arch *arch_facts(int sm);
/* The first driver branch that knows such a GPU, or 0. */
int arch_first_driver(int sm);

bool arch_is_tegra(int sm);
/* Whether the tables say that toolkits stopped targeting it before that release. */
bool arch_is_retired(int sm, struct version cuda);

#endif
