/* Which packages of an environment use the GPU, by themselves or through others. */
#ifndef CUDACFG_GPU_PACKAGES_H
#define CUDACFG_GPU_PACKAGES_H

#include "diagnose/diagnose.h"

/* Before a diagnosis: whether any package links CUDA, has GPU code, or is named for the GPU. */
bool python_has_gpu_packages(const struct inventory *inventory, const struct python *python);

/* A name -> the package, for each that is a consumer or whose name tells that it uses the GPU. */
struct map gpu_packages(const struct diagnosis *diagnosis);

/*
 * Those, the packages with GPU code, and all that depend on one of them. An extra counts too, and
 * so does an import of a framework that the metadata leaves out, but neither passes its use of the
 * GPU on. This reads every package's files.
 */
struct package_list gpu_packages_and_users(const struct diagnosis *diagnosis);

#endif
