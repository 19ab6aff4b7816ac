/* The CUDA files that a build's commands come to, with each search replayed in this environment. */
#ifndef CUDACFG_BUILD_USES_H
#define CUDACFG_BUILD_USES_H

#include "scan/build/build_folder.h"
#include "scan/inventory.h"

#define SOURCES "*.c|*.cc|*.cpp|*.cxx|*.c++|*.C|*.cu"

/* The `via` of a library that the built program will load through its rpath. */
#define VIA_RPATH "the rpath"

struct build_use {
	enum file_kind kind;
	const char *name; /* as a prefix has it: nvcc, cudnn.h or libcudnn.so */
	const char *path; /* NULL if the search finds nothing */
	const char *via;  /* "-I", "CPATH", "default" and so on; NULL if the path is spelt out */
	const char *dir;  /* the entry of that search */
	bool is_doubtful; /* a header under an #if that cannot be decided */
	const char *real_dir; /* where `name` really lies; only for a use that was observed */
};

LIST_OF(build_use_list, struct build_use);

/* Each file once. The driver's library is left out, since any stub of it serves. */
struct build_use_list build_uses(const struct inventory *inventory,
                                 const struct build_folder *build);

bool is_empty_archive(struct machine *machine, const char *path);

/* The word that names the compiler, which may follow a launcher; or NULL. */
const char *compiler_of(const struct build_command *command);

/* Whether any of its commands is a compiler's. */
bool build_compiles(const struct build_folder *build);

/* Whether the name is that of a library which belongs to a stack. */
bool is_stack_library(const char *name);
/* Whether it is one that programs link, and so is not a project's own libcublas_helpers. */
bool is_main_library(const char *name);

#endif
