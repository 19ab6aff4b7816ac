/*
 * A mismatch says why something does not suit a target. It holds only facts; the functions here
 * put them into words, so that every command gives the same reason in the same way.
 */
#ifndef CUDACFG_MISMATCH_H
#define CUDACFG_MISMATCH_H

#include "scan/binary/gpucode.h"

/* From the mildest to the gravest. */
enum mismatch_kind {
	MISMATCH_SOME_PARTS, /* the parts without code for the GPU are for particular other GPUs */
	MISMATCH_ONLY_PTX,   /* it runs once the driver has compiled it */
	MISMATCH_DRIVER_FOR_PARTS, /* a tenth of the parts or more need a newer driver */
	MISMATCH_OLDER_PARTS,      /* a tenth of the parts or more have only older code */
	MISMATCH_RARE_CODE,        /* less than a tenth of the parts have code for the GPU */
	MISMATCH_UNREAD_CODE,

	/* From here on, it certainly does not work. */
	MISMATCH_REQUIREMENT, /* it needs `wanted`, which `limit` rules out */
	MISMATCH_DEFECT,      /* `wanted` is what data/products.cfg says is wrong with it */
	MISMATCH_PYTHON,
	MISMATCH_GLIBC,
	MISMATCH_DRIVER_FOR_CODE, /* the driver cannot load the code that suits the GPU */
	MISMATCH_DRIVER_FOR_CUDA,
	MISMATCH_DRIVER_BEFORE_GPU,
	MISMATCH_DRIVER_AFTER_GPU,
	MISMATCH_COMPILER,
	MISMATCH_CUDA_AFTER_GPU,
	MISMATCH_NO_CODE,
	MISMATCH_CUDNN_AFTER_GPU,
	MISMATCH_CUDNN_BEFORE_GPU,
	MISMATCH_NO_CUDA,
};

/* Why GPU code could not be judged. */
enum code_doubt {
	DOUBT_KIND,
	DOUBT_DAMAGE,
	DOUBT_HIDDEN,
	DOUBT_LINKING, /* only the driver's linking of -rdc code could serve */
};

struct mismatch {
	enum mismatch_kind kind;
	const struct target *target;
	struct gpu_list gpus;   /* none if it concerns the whole target */
	struct version version; /* the CUDA, cuDNN, glibc or Python that the kind is about */
	int bound; /* the first or last architecture, or driver branch, that would do */

	/* For GPU code, as it is on the first of the GPUs. */
	const struct gpu_code *code;
	size_t served; /* of its parts */
	enum code_doubt doubt;

	const char *wanted, *limit;
};

LIST_OF(mismatch_list, struct mismatch);

/* Where among the releases of a package a better one may be. */
enum lean {
	LEAN_NOWHERE,
	LEAN_EARLIER, /* it is too new for the target */
	LEAN_LATER,
};

enum lean mismatch_lean(const struct mismatch *mismatch);

/* False for NULL. */
bool mismatch_is_certain(const struct mismatch *mismatch);

/* The id of the finding that reports it. */
const char *mismatch_id(const struct mismatch *mismatch);

/* What is said of the thing that does not fit: "is built for sm_80; the RTX 5090 is sm_120". */
const char *mismatch_text(const struct mismatch *mismatch);

/* What a better one has: "with code for the RTX 5090 (sm_120)". */
const char *mismatch_cure(const struct mismatch *mismatch);

/* For a driver that is too old for a CUDA: "driver 535 supports CUDA up to 12.2; this needs..." */
const char *mismatch_driver_text(const struct mismatch *mismatch);

/* "driver 570 or later", for the first that supports that CUDA in full. */
const char *driver_in_full_text(struct version cuda);

#endif
