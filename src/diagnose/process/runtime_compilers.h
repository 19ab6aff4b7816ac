/* Whether the compilers that a framework uses at run time are there, and suit the target. */
#ifndef CUDACFG_RUNTIME_COMPILERS_H
#define CUDACFG_RUNTIME_COMPILERS_H

#include "diagnose/process/examination.h"

/* The NVRTC that it loads, and its rows in data/compilers.cfg. Call it after check_gpus(). */
void check_compilers(struct examination *exam);

/*
 * One GPU of each architecture. One that the consumer's own CUDA has dropped is
 * reported already.
 */
struct gpu_list gpus_to_compile_for(const struct examination *exam);

/*
 * Reports a compiler that does not know a GPU. If the framework has no code for the GPU either, the
 * text becomes a detail of that finding, and the result is NULL.
 */
struct finding *report_compiler_for_gpu(struct examination *exam, enum severity severity,
                                        struct strlist names, const char *text);

#endif
