/* Which files a process would hold: its start-up and its dlopen() calls, replayed in order. */
#ifndef CUDACFG_PROCESS_H
#define CUDACFG_PROCESS_H

#include "host/loader.h"

/* The first request for one name. */
struct load {
	struct lookup lookup;
	const struct object *needed_by;
	struct object *object; /* NULL if nothing was found */
	bool at_run_time;      /* by dlopen(), so ldd does not show it */
	bool for_feature;      /* only once some feature is used, not for the import */
	bool inherited;        /* an earlier import had loaded it already */
};

struct undefined_symbol {
	const char *name;
	const struct object *needed_by;
	const struct object *out_of_scope; /* a loaded file that does define it, or NULL */
	bool for_feature;
};

/* A symbol version, such as GLIBCXX_3.4.32, that the loaded library does not have. */
struct unmet_version {
	const char *version;
	const struct object *needed_by, *library;
};

LIST_OF(load_list, struct load);
LIST_OF(undefined_list, struct undefined_symbol);
LIST_OF(unmet_list, struct unmet_version);

struct process {
	const struct loader *loader;
	struct object_list objects; /* in the order of loading; the first is the program */
	struct object_list global;  /* those whose symbols every other can use */
	struct map names;           /* that an object answers to -> that object */
	struct strlist named;       /* the keys of `names`, in the order in which they were set */
	struct object *interpreter;
	size_t expanded; /* how many objects have had their dependencies loaded */

	/* These three hold only what came after `earlier`, if it goes on from another. */
	const struct process *earlier;
	struct load_list loads;
	struct undefined_list undefined;
	struct unmet_list unmet;
	const struct process *imported; /* itself before it loaded anything `for_feature` */

	bool all_shadowed;       /* list the losers for every library, not only for CUDA's */
	bool follows_only_cuda;  /* skip the dependencies that are not CUDA's, for speed */
	bool asks_version_first; /* as frameworks do, which loads cuDNN's core first */
	bool loads_features;     /* marks the loads from now on as `for_feature` */
	bool binds_at_once; /* as Python does: each dlopen() binds every symbol, in its scope */
};

struct process *process_new(const struct loader *loader);

/* One that can go on without changing the original. */
struct process *process_copy(const struct process *process);

/*
 * Undoes all that has happened since `mark` was assigned from the process. Unlike a copy, a mark
 * costs nothing, so a package can try thousands of files.
 */
void process_roll_back(struct process *process, const struct process *mark);

/* The same as process_copy() from the end of its import, to record what a further import adds. */
struct process *process_after(const struct process *earlier);

/* Loads the preloads and the program's dependencies. NULL is a program that needs nothing. */
void process_start(struct process *process, struct elf_file *program);

/* dlopen(). A failure is recorded unless the library is `optional`. Returns the object or NULL. */
struct object *process_open(struct process *process, const struct object *requester,
                            const char *name, bool optional);

/* RTLD_GLOBAL for an object, which may be NULL, and for its dependencies. */
void process_share(struct process *process, struct object *object);

/* The object and all that it depends on, breadth first. */
struct object_list object_closure(struct object *object);

/* Whether loading it asked for a library in vain, other than the driver's, or left a symbol. */
bool process_has_faults(const struct process *process, const struct process *since);

/* Opens what any loaded cuDNN would open once it is called. */
void process_open_cudnn_parts(struct process *process);

/* The load of the first library whose name matches one of the |-separated patterns, or NULL. */
const struct load *process_find(const struct process *process, const char *patterns);

/* The CUDA whose runtime or cuBLAS it asks for, as far as the name tells; or unknown. */
struct version process_cuda(const struct process *process);

/* The CUDA that its cuDNN is built for, or unknown. `core` is set to the part that tells. */
struct version process_cudnn_built_for(const struct process *process, const struct load **core);

/* Binds the objects from number `first` on, which dlopen() loaded for `root`. */
void process_bind_opened(struct process *process, struct object *root, size_t first);

/* For a program, whose symbols are bound on first use: only CUDA's and PyTorch's. */
void process_bind_symbols(struct process *process);

#endif
