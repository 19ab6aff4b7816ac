/* The commands of a build that compile CUDA source, with what nvcc adds from the environment. */
#ifndef CUDACFG_NVCC_CALLS_H
#define CUDACFG_NVCC_CALLS_H

#include "catalog/arch.h"
#include "replay/build_uses.h"

struct nvcc {
	const char *path;
	const struct toolkit *toolkit; /* NULL for Clang, and for an nvcc that was not found */
	struct toolkit_arches arches;
	struct strlist before, after; /* the words that it takes from its variables */
};

struct nvcc_call {
	const struct nvcc *nvcc; /* calls of one program share it */
	const char *dir;
	struct strlist words;
};

LIST_OF(nvcc_call_list, struct nvcc_call);

/* The trial compiles of CMake and Meson are left out. */
struct nvcc_call_list nvcc_calls(const struct inventory *inventory,
                                 const struct build_folder *build);

/* The values of the options that match, given as -name VALUE or as -name=VALUE. */
struct strlist nvcc_values(struct strlist words, const char *options);
/* The last of them, which is the one that counts; or NULL. */
const char *nvcc_value(struct strlist words, const char *options);

#endif
