/* From an inventory and its replayed searches to findings. */
#ifndef CUDACFG_DIAGNOSE_DIAGNOSE_H
#define CUDACFG_DIAGNOSE_DIAGNOSE_H

#include "host/toolchain.h"
#include "remedy/finding.h"
#include "resolve/import.h"
#include "scan/picks.h"
#include "select/select.h"

/* What a build with no flags of its own gets in the present environment. */
struct searches {
	const struct lookup *cudnn_header;
	const struct lookup *cuda_header;
	const struct lookup *cudnn_link;
	const struct lookup *nvcc_header; /* these two through the nvcc on PATH, or NULL */
	const struct lookup *nvcc_link;
	const struct lookup *cudnn_load; /* of the linked or else selected SONAME, or NULL */
	struct pick_list picks;
};

struct framework_import {
	const struct framework *framework;
	const struct process *process; /* NULL for a CPU build */
	bool satisfied;
	struct finding_list findings; /* those of the diagnosis that this import raised */
};

LIST_OF(import_list, struct framework_import);

struct diagnosis;

/* The rule for a consumer that has a folder of its own. */
struct outside_rule {
	void (*judge)(struct diagnosis *diagnosis, const void *context);
	const void *context;
};

struct diagnosis {
	struct outside_rule outside;
	const struct inventory *inventory;
	const struct request *request;
	struct selection selection;
	struct searches searches;
	struct import_list imports;
	struct {
		const char *name, *label, *cudnn;
		struct version version;
		bool is_served;
	} compiler_of_own_code;
	struct finding_list findings;
};

/* Runs every rule. */
struct diagnosis *diagnose_machine(const struct inventory *inventory, const struct request *request,
                                   struct selection selection, struct outside_rule outside);

/* Only why there is no stack. */
struct finding_list diagnose_selection(const struct inventory *inventory,
                                       const struct request *request, struct selection selection);

/* Only the driver. */
struct finding_list diagnose_driver(const struct inventory *inventory);

/* Who runs a process, for the messages and for what counts as its own libraries. */
struct subject {
	const char *label;
	const struct python *python; /* or NULL */
	struct version cuda;         /* that it was built for, if known */
	enum severity if_unopened; /* of a library that it asks for by dlopen() and does not get */
};

/* Adds what is wrong with a replayed process. Returns whether it gets all that it needs. */
bool diagnose_process(const struct inventory *inventory, const struct process *process,
                      const struct subject *subject, struct finding_list *findings);

#endif
