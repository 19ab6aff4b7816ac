/*
 * The GPU code inside a program, library, object, archive or .fatbin file.
 *
 * nvcc packs the code of each source file into a container, with one entry for each architecture.
 * Only the headers are read, which are never compressed. NVIDIA does not document the layout, so
 * whatever does not look as expected is reported as damage or as code of an unknown kind.
 */
#ifndef CUDACFG_FATBIN_H
#define CUDACFG_FATBIN_H

#include "catalog/code.h"
#include "host/machine.h"

enum fatbin_step {
	VISIT_NEXT_ENTRY,
	VISIT_NEXT_CONTAINER,
	VISIT_NO_MORE,
};

struct fatbin_visitor {
	/* Gets each entry with the number of its container, from 0. */
	enum fatbin_step (*visit)(const struct code *code, size_t container, void *context);
	void *context;
};

enum fatbin_result {
	FATBIN_ABSENT, /* the file has no section for GPU code */
	FATBIN_READ,
	FATBIN_STOPPED,
	FATBIN_DAMAGED, /* or unreadable: there may be more code than was visited */
};

/* Visits the code that the CUDA runtime registers, except link stubs, which have no kernels. */
enum fatbin_result fatbin_read(struct machine *machine, const char *path,
                               struct fatbin_visitor visitor);

enum fatbin_hiding {
	HIDDEN_NOWHERE,
	HIDDEN_IN_DATA,     /* for the program itself to load */
	HIDDEN_FOR_LINKING, /* from nvcc -rdc, for the driver to link again */
};

/*
 * Visits the code outside that section, and returns where the visitor stopped. This reads all of
 * the file's data. With `bare_too`, a cubin or PTX outside a container counts, as of an unknown
 * kind.
 */
enum fatbin_hiding fatbin_search(struct machine *machine, const char *path, bool bare_too,
                                 struct fatbin_visitor visitor);

/* Whether the file is an object, an archive or a .fatbin: one that holds code but is not loaded. */
bool fatbin_is_build_product(struct machine *machine, const char *path);

#endif
