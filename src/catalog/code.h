/* What runs where: the one judge of whether a piece of GPU code runs on a GPU with a driver. */
#ifndef CUDACFG_CODE_H
#define CUDACFG_CODE_H

#include "catalog/arch.h"

enum code_kind {
	CODE_UNKNOWN, /* such as LTO-IR */
	CODE_CUBIN,   /* machine code */
	CODE_PTX,     /* which the driver compiles when the program starts */
};

struct code {
	enum code_kind kind;
	struct arch arch;
	struct version format; /* for PTX its ISA version; may be unknown */
	bool is_zstd;
};

/* Where code is to run. An unknown driver is taken to be new enough. */
struct code_target {
	int sm;
	struct version driver; /* the newest CUDA that the driver supports in full */
	struct version cuda;   /* that the program is built with, if known */
};

/* From worst to best. */
enum code_fit {
	FIT_NONE,
	FIT_NEWER_DRIVER, /* it suits the GPU, but the driver cannot load it */
	FIT_UNKNOWN,
	FIT_PTX,
	FIT_NATIVE,
};

enum code_fit code_fit(const struct code *code, const struct code_target *target);

/* The same for a cubin of that plain architecture, whatever the driver. */
bool cubin_runs_on(int cubin_sm, int sm);

/* Whether a cubin for one of `arches` would run there. */
bool any_cubin_runs_on(struct arch_list arches, const struct code_target *target);

/* The CUDA release that the driver must support in full to load it; unknown if any will do. */
struct version code_driver_needed(const struct code *code);

/* The CUDA major that made it, as far as its format tells; or unknown. */
struct version code_made_by(const struct code *code);

#endif
