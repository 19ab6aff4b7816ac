/*
 * Which GPUs a file has code for. A file's code comes in parts, one for each source file, and the
 * parts of a library often differ: NVIDIA's choose among them by GPU, and PyTorch has a few for
 * GPUs that the rest of it does not serve.
 */
#ifndef CUDACFG_GPUCODE_H
#define CUDACFG_GPUCODE_H

#include "catalog/code.h"
#include "scan/gpu/target.h"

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

enum code_doubt {
	DOUBT_KIND,
	DOUBT_DAMAGE,
	DOUBT_HIDDEN,
	DOUBT_LINKING, /* only the driver's linking of -rdc code could serve */
};

struct code_verdict {
	bool has_code; /* the rest is set only if so */
	enum code_fit fit;
	size_t parts, served; /* both are 1 if the reading could stop early */
	bool lags; /* more than a few parts have only older code, and so are no mere extras */
	enum code_doubt doubt; /* for FIT_UNKNOWN */
	struct version driver; /* the CUDA that the driver must support for that fit, if any */
};

/*
 * Stops at the first cubin that fits, where that can speak for the file. What is not served may
 * still have a few `served` parts. Hidden code that might fit makes it FIT_UNKNOWN.
 */
struct code_verdict gpu_code_judge(struct machine *machine, const char *path,
                                   struct code_target target);

/* A GPU of the target as a place for code to run. */
struct code_target code_target_of(const struct target *target, int sm);

/* The lists that describe the file best: what every part has, or failing that what any has. */
struct code_lists code_typical(struct code_listing listing);

/* "sm_50 to sm_90", or each of them if that range has gaps; and the PTX, if any. */
const char *code_lists_text(struct code_lists lists);

/* "built for sm_50 to sm_90; the RTX 5090 is sm_120" */
const char *gpu_code_beside(struct machine *machine, const char *path, struct gpu_list gpus);

/* Those of the target's GPUs for which the file's code has exactly that fit. None without code. */
struct gpu_list gpus_with_fit(struct machine *machine, const char *path,
                              const struct target *target, enum code_fit fit);

/* The file whose code tells which GPUs the library supports. NULL for a toolkit without cuBLAS. */
const char *cudnn_code_file(const struct cudnn *cudnn);
const char *cublas_code_file(const struct toolkit *toolkit);
/*
 * One part of cuDNN tells which GPUs all of them support. Returns its path beside the given part;
 * NULL for that part itself, and for any other file.
 */
const char *cudnn_part_that_tells(const char *path);

#endif
