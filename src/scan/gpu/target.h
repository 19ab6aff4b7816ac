/*
 * The target is the machine that a verdict is for. It is the scanned machine, unless options or a
 * saved report describe another. Rules ask the target, and never the inventory, for the driver, the
 * GPUs, the processor and glibc.
 */
#ifndef CUDACFG_TARGET_H
#define CUDACFG_TARGET_H

#include "scan/inventory.h"

/* An error of the target's own driver, which its report holds. */
struct target_fault {
	const char *id;
	const char *message;
};

LIST_OF(target_fault_list, struct target_fault);

struct target {
	const char *hostname; /* or NULL */
	const char *processor;
	struct version glibc;
	long page_size;              /* in bytes; 0 if unknown */
	const struct driver *driver; /* NULL if it has none, or if none is known */
	struct gpu_list gpus;        /* those that a program there may use, in CUDA's order */
	struct target_fault_list faults;
	/* For a container: the machine that runs it, whose driver the image's may replace. Or NULL.
	 */
	const struct target *node;

	bool is_reported;      /* it was read from a report */
	bool driver_is_given;  /* by an option or a report, in place of this machine's */
	bool gpus_are_given;   /* by options, so that every one of them counts */
	bool gpus_are_guessed; /* see the inventory */
	bool lacks_driver;     /* it is known to have none */
};

/* The scanned machine itself. */
struct target *target_of_machine(const struct inventory *inventory);

/* For --driver: a branch, a version or "none". With none, the target has no GPU either. */
bool target_set_driver(struct target *target, const char *text, struct error *error);

/* Makes room for the GPUs that options give. */
void target_forget_gpus(struct target *target);

/* Whether it was merely found beside a newer GPU, which is not just a display card. */
bool target_can_spare(const struct target *target, const struct gpu *gpu);
/* The same target without those of its GPUs before `sm` that it can spare. */
struct target *target_from_sm(const struct target *target, int sm);

/* Those of its GPUs that are known to be older than `sm`. */
struct gpu_list target_gpus_before(const struct target *target, int sm);
/* Those that are known to be no older than `sm`, which is above 0. */
struct gpu_list target_gpus_from(const struct target *target, int sm);

/* Adds a GPU. One that is known only by its architecture has a NULL name. */
void target_add_gpu(struct target *target, const char *name, int sm);

/* The first driver branch that runs that CUDA on all of the target's GPUs; 0 if unknown. */
int target_driver_needed(const struct target *target, struct version cuda);

/* The oldest of its GPUs' architectures, or 0. */
int target_oldest_sm(const struct target *target);

/* "the Tesla T4 (sm_75)", or "sm_75" for a GPU without a name. */
const char *gpu_label(const struct gpu *gpu);
/* One for each model. */
struct strlist gpu_labels(struct gpu_list gpus);

/* "the Tesla T4 is sm_75 and the V100 is sm_70" */
const char *gpus_stated(struct gpu_list gpus);

/* "the Tesla T4 (sm_75) with driver 550", as far as it is known; "" if nothing is. */
const char *target_label(const struct target *target);

/* "driver 550.54.14", or what is known in place of a version. */
const char *driver_label(const struct driver *driver);

#endif
