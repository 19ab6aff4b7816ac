/* GPU architectures, and which of them a toolkit can compile for. */
#ifndef CUDACFG_SELECT_ARCH_H
#define CUDACFG_SELECT_ARCH_H

#include "scan/inventory.h"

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

struct targets {
	struct version cuda;
	struct strlist stated; /* by its nvcc; empty if the table has to serve */
};

struct targets targets_of(const struct inventory *inventory, const struct toolkit *toolkit);
enum support targets_support(const struct targets *targets, const struct arch *arch);
/* The newest target that is no newer than `sm`, or 0. */
int targets_best_for(const struct targets *targets, int sm);
/* The oldest target that is no older than `sm`, or 0. */
int targets_oldest_from(const struct targets *targets, int sm);

/* The toolkits that can target it, as a spec; or NULL if the tables do not know it. */
const char *arch_toolkits(const struct arch *arch);
bool cuda_is_known(struct version cuda);

#endif
