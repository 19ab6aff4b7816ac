/* What a single file is, read from its bytes. Its name counts only if the bytes do not tell. */
#ifndef CUDACFG_IDENTITY_H
#define CUDACFG_IDENTITY_H

#include "catalog/arch.h"
#include "host/loader.h"
#include "scan/inventory.h"

/* The names in a folder that may be NVIDIA's libraries, or Python's folders. */
const struct listing *library_listing(struct machine *machine, const char *dir);
struct strlist library_names(struct machine *machine, const char *dir);

/*
 * Avoids reading one of the loader's default folders, which has thousands of names, if ld.so.cache
 * is newer than the folder and lists no NVIDIA library there except the driver.
 */
void library_listing_from_cache(const struct loader *loader, const char *dir);
struct elf_file *library_open(const struct inventory *inventory, const char *path);
/* The same, closed again, for callers that need only its status, names and dependencies. */
struct elf_file *library_headers(const struct inventory *inventory, const char *path);

/* The path of `soname` in the library's folder, if that is the same file; otherwise `path`. */
const char *path_by_soname(struct machine *machine, const char *path, const char *soname);

/* A cudart, cuBLAS, cuBLASLt or cuDNN library's own answer; unknown if it cannot be read. */
struct version library_version(struct elf_file *file, const char *stem);
struct version cudnn_built_for(struct elf_file *file);
bool is_driver_stub(struct elf_file *file);

/* The oldest glibc that loads the file; unknown if it needs none. */
struct version glibc_needed_by(struct elf_file *file);

/* Of an nvcc, a ptxas or an NVRTC; unknown for any other file. */
struct version nvcc_version(const struct inventory *inventory, const char *path);
/* The value of a variable such as NVCC_CCBIN, if this toolkit's nvcc knows it; else "". */
const char *nvcc_variable(const struct inventory *inventory, const struct toolkit *toolkit,
                          const char *name);
/* What a toolkit can compile for, from its nvcc if it has one. */
struct toolkit_arches toolkit_arches_of(const struct inventory *inventory,
                                        const struct toolkit *toolkit);

/* The number in `#define NAME 123`, or -1. */
long header_macro(const char *text, const char *name);
/* CUDART_VERSION of a cuda_runtime_api.h. */
struct version cuda_header_version(struct machine *machine, const char *path);
/*
 * The version behind a cudnn.h, whether stated there or in the cudnn_version.h beside it. `faults`,
 * unless NULL, gets a sentence on each header of the set that is missing or cannot be read.
 */
struct version cudnn_header_version(struct machine *machine, const char *path,
                                    struct strlist *faults);

struct compiler_limits {
	int gcc, clang; /* the newest majors that nvcc accepts; 0 if unknown */
};
struct compiler_limits host_config_limits(const char *text);

#endif
