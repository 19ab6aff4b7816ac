/* Which files a process would hold: its start-up and its dlopen() calls, replayed in order. */
#ifndef CUDACFG_RESOLVE_PROCESS_H
#define CUDACFG_RESOLVE_PROCESS_H

#include "host/loader.h"

/* The first request for one name. */
struct load {
	struct lookup lookup;
	const struct object *needed_by;
	struct object *object; /* NULL if nothing was found */
	bool at_run_time;      /* by dlopen(), so ldd does not show it */
	bool for_feature;      /* only once some feature is used, not for the import */
};

struct undefined_symbol {
	const char *name;
	const struct object *needed_by;
};

LIST_OF(object_list, struct object);
LIST_OF(load_list, struct load);
LIST_OF(undefined_list, struct undefined_symbol);

struct process {
	const struct loader *loader;
	struct object_list objects; /* in the order of loading; the first is the program */
	struct load_list loads;
	struct undefined_list undefined;
	size_t expanded;         /* how many objects have had their dependencies loaded */
	bool all_shadowed;       /* list the losers for every library, not only for CUDA's */
	bool follows_only_cuda;  /* skip the dependencies that are not CUDA's, for speed */
	bool asks_version_first; /* as frameworks do, which loads cuDNN's core first */
	bool loads_features;     /* marks the loads from now on as `for_feature` */
	struct object *interpreter;
};

struct process *process_new(const struct loader *loader);

/* Loads the preloads and the program's dependencies. NULL is a program that needs nothing. */
void process_start(struct process *process, struct elf_file *program);

/* dlopen(). A failure is recorded unless the library is `optional`. Returns the object or NULL. */
struct object *process_open(struct process *process, const struct object *requester,
                            const char *name, bool optional);

/* Opens what any loaded cuDNN would open once it is called. */
void process_open_cudnn_parts(struct process *process);

/* The load of the first library whose name matches one of the |-separated patterns, or NULL. */
const struct load *process_find(const struct process *process, const char *patterns);

/* The CUDA whose runtime or cuBLAS it asks for, as far as the name tells; or unknown. */
struct version process_cuda(const struct process *process);

/* The CUDA that its cuDNN is built for, or unknown. `core` is set to the part that tells. */
struct version process_cudnn_built_for(const struct process *process, const struct load **core);

/* Fills `undefined` with the CUDA, cuDNN and PyTorch symbols that no loaded file defines. */
void process_bind_symbols(struct process *process);

#endif
