/* A build is one release of a product for one CUDA: the unit that the planner chooses among. */
#ifndef CUDACFG_BUILD_H
#define CUDACFG_BUILD_H

#include "catalog/code.h"
#include "catalog/products.h"
#include "packages/spec.h"
#include "scan/binary/gpucode.h"
#include "scan/python/metadata.h"

struct build {
	const struct product *product;
	const struct release *release; /* its row, or that of its twin on PyPI; or NULL */
	const char *project;           /* "jax-cuda12-plugin" */
	const char *version;           /* without the tag */
	const char *tag;               /* "cu126" for one from the product's own index; or NULL */
	struct version cuda;           /* unknown for a build without CUDA */
	struct version cudnn;          /* the major that it loads, where no requirement says so */
	const struct gpu_code *code;   /* NULL if it is not known */
	struct requirement_list needs; /* what it asks for, with its extra for NVIDIA's wheels */
	struct requirement_list lacks; /* what it needs too, and does not ask for */
	const struct requirement *cudnn_elsewhere; /* its need of a cuDNN that no wheel brings */
	const struct package *installed;           /* or NULL */
	bool is_from_document;
	const char *defect; /* why it does not work with its extra, as a predicate; or NULL */
};

LIST_OF(build_list, const struct build);

/* All that the tables know for that processor: the newest first, and PyPI's before its variants. */
struct build_list builds_of(const struct product *product, const char *processor);

/* Sets `lacks` from the product's facts, for a build that is made outside this file. */
void build_complete(struct build *build);

/* A copy for a consumer that takes NVIDIA's libraries from the system, and so needs no wheels. */
const struct build *build_without_wheels(const struct build *build);

/* Its needs and what it lacks. */
struct requirement_list build_wants(const struct build *build);

/* What it wants of cuDNN's wheel, or NULL. */
const struct requirement *build_cudnn(const struct build *build);

/* The SONAMEs of NVIDIA's libraries that it loads. */
struct strlist build_libraries(const struct build *build);

/* The name, as in a requirement, of the wheel that has a library for that CUDA; or NULL. */
const char *wheel_for(const char *soname, struct version cuda);

/* The majors of CUDA that have wheels, the oldest first. */
struct strlist wheel_majors(void);

/* The component that a wheel holds, by its name in a requirement; or NULL. */
const struct component *wheel_component(const char *name);

/* Whether two wheels of different names put their files into the same folder. */
bool wheels_share_folder(const char *a, const char *b);
/* Whether one of those overwrites the other's libraries. */
bool wheels_overlap(const char *a, const char *b);

/* "cu126" */
const char *cuda_tag(struct version cuda);
/* "PyTorch 2.7.1+cu118" */
const char *build_label(const struct build *build);
/* "jax[cuda12]==0.10.2" */
const char *build_requirement(const struct build *build);
/* The address of the index that has it; NULL for PyPI. */
const char *build_index(const struct build *build);

#endif
