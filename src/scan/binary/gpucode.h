/*
 * Which GPUs a file has code for. A file's code comes in parts, one for each source file, and the
 * parts of a library often differ: NVIDIA's choose among them by GPU, and PyTorch has a few for
 * GPUs that the rest of it does not serve.
 */
#ifndef CUDACFG_GPUCODE_H
#define CUDACFG_GPUCODE_H

#include "host/fatbin.h"
#include "scan/gpu/target.h"

enum {
	MAX_CODE_ENTRIES = 128 /* far above any real file */
};

LIST_OF(code_list, struct code);

/* The parts that have the same entries. */
struct shape {
	bool has[MAX_CODE_ENTRIES];
	size_t parts;
};

/* The GPU code of a file or of a release. */
struct gpu_code {
	struct code_list entries; /* each different one */
	LIST_OF(shape_list, struct shape) shapes;
	size_t parts;
	enum fatbin_result result;
	bool was_searched, is_hidden; /* it has no parts, but code among its data */
};

/* Reads the header of every entry. */
const struct gpu_code *gpu_code_read(struct machine *machine, const char *path);

/*
 * The same, but after a cubin that suits the place it may skip the rest of that part, or stop and
 * return NULL, as `after_cubin` says.
 */
const struct gpu_code *gpu_code_read_for(struct machine *machine, const char *path,
                                         const struct code_target *place,
                                         enum fatbin_step after_cubin);

/* Adds a part with those entries, unless there are none. */
void gpu_code_add_part(struct gpu_code *survey, struct code_list entries);

/* Code in one part, as a table lists it. NULL if there are no entries. */
const struct gpu_code *gpu_code_of(struct code_list entries);

/* Searches the whole file for code outside its parts that may suit the place, or for any code. */
enum fatbin_hiding gpu_code_find_hidden(struct machine *machine, const char *path,
                                        struct code_target *place);

/* Whether some architecture is in every part. */
bool gpu_code_has_common(const struct gpu_code *survey);

/* The same text for all hard links of a file. */
const char *gpu_code_key(struct machine *machine, const char *path);

struct code_lists {
	struct arch_list cubin, ptx;
};

struct code_listing {
	bool is_told;          /* false if the file is damaged, or has code that cannot be read */
	struct code_lists any; /* what some part has */
	struct code_lists common; /* what every part has */
	struct version cuda;      /* the major that it is built with, if its code tells */
	/* The CUDA that a driver must support in full to load all code of that kind, if any. */
	struct version cubin_driver, ptx_driver;
};

/*
 * Reads every header. With `in_depth`, a file that has no section for GPU code is searched for code
 * that it loads by hand.
 */
struct code_listing gpu_code_list(struct machine *machine, const char *path, bool in_depth);

struct code_listing gpu_code_listing(const struct gpu_code *survey);

/* The lists that describe the file best: what every part has, or failing that what any has. */
struct code_lists code_typical(struct code_listing listing);

/* "sm_50 to sm_90", or each of them if that range has gaps; and the PTX, if any. */
const char *code_lists_text(struct code_lists lists);

/* The file whose code tells which GPUs the library supports. NULL for a toolkit without cuBLAS. */
const char *cudnn_code_file(const struct cudnn *cudnn);
const char *cublas_code_file(const struct toolkit *toolkit);
/*
 * One part of cuDNN tells which GPUs all of them support. Returns its path beside the given part;
 * NULL for that part itself, and for any other file.
 */
const char *cudnn_part_that_tells(const char *path);

#endif
