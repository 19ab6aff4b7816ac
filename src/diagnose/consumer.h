/*
 * A consumer is something that will run or build: a Python framework or extension, a program, or a
 * build against the selected stack. Each gets a verdict of its own, from the findings about it and
 * about the target's driver. An install that it will not use can neither rescue it nor condemn it.
 */
#ifndef CUDACFG_CONSUMER_H
#define CUDACFG_CONSUMER_H

#include "remedy/finding.h"
#include "replay/process.h"
#include "scan/gpu/target.h"
#include "scan/python/contents.h"

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_WORKS,
	VERDICT_FAILS,
};

struct consumer {
	const char *name;                      /* "PyTorch" */
	const char *version;                   /* or NULL */
	const char *label;                     /* "PyTorch 2.4.1" */
	const struct finding_subject *subject; /* of its findings */
	const struct python *python;           /* that it runs in, or NULL */
	const struct framework *framework;     /* or NULL */
	const struct extension *extension;     /* or NULL */
	const struct consumer *leader; /* the framework that an extension cannot do without */
	const struct consumer *before; /* what its process has imported last, or NULL */
	bool is_for_other_framework;   /* by its records, it needs another build of its leader */
	bool has_gpu_code;             /* in its own files */
	bool only_compiles;            /* its GPU code, while it runs */
	bool is_optional;              /* its package works without it, so its faults are notes */
	bool is_incidental;            /* it came with another package, and needs no GPU for that */
	const struct build *build; /* if it is not installed, and is judged by the table; or NULL */
	struct elf_file *file;     /* if it is one program or library */
	struct version cuda;       /* that it is built for, if known */
	bool cuda_is_static;       /* only its GPU code tells that CUDA, and is judged for it */

	/* For one that is compiled already: how to replay its start in some environment. */
	const struct process *(*replay)(const struct inventory *inventory,
	                                const struct consumer *consumer);

	const struct process *process; /* as it starts now */
	enum severity if_unopened; /* of a library that it asks for by dlopen() and does not get */

	/* For one that compiles its own code: the cuDNNs that it can, and whether the stack has
	 * one. */
	const char *cudnn_spec;
	bool is_served;

	struct version driver_in_full; /* the CUDA that its GPU code asks of the driver, if any */

	enum verdict verdict;
	struct gpu_list gpus; /* those of the target that the verdict is about */
	/* Why it fails, or may. A rule can set a doubt here that leaves nothing unexamined. */
	const char *reason;
	const struct finding *cause; /* whose message the reason repeats, or NULL */
	bool has_faults;     /* some warning or error is about it, even one that is silenced */
	bool follows_leader; /* its verdict is its leader's */
};

LIST_OF(consumer_list, struct consumer);

const struct package *consumer_package(const struct consumer *consumer);

/* Adds a consumer, and gives it a subject. Its label defaults to its name and version. */
struct consumer *consumer_add(struct consumer_list *consumers, struct consumer members);

/* Sets the verdict, after its leader's. Only `all` still has the findings that the settings
 * silence. */
void consumer_judge(struct consumer *consumer, const struct target *target,
                    struct finding_list shown, struct finding_list all);

/* Adds a finding about it, whose message is its label and then the predicate. */
struct finding *consumer_report(struct finding_list *findings, const struct consumer *consumer,
                                const char *id, enum severity severity, const char *predicate);

/* Those of the findings that are about it. */
struct finding_list consumer_findings(const struct consumer *consumer,
                                      struct finding_list findings);

#endif
