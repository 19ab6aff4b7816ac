/*
 * The libraries of libgpuarray, through which Theano's new back end reaches the GPU. It opens
 * libcuda.so, libnvrtc.so and libcublas.so by those bare names, and no key of the rc file tells it
 * where they are.
 */
#ifndef CUDACFG_GPUARRAY_H
#define CUDACFG_GPUARRAY_H

#include "remedy/finding.h"
#include "theano/release.h"

/*
 * What is wrong with the files that it will get, for the target. Each message is a sentence without
 * its subject, Theano. `wanted` is the toolkit that the rc file names, or NULL.
 */
struct finding_list gpuarray_findings(const struct inventory *inventory,
                                      const struct theano *theano, const struct toolkit *wanted);

#endif
