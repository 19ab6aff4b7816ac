/* Commands to paste that get what is missing. Each is one line, with any remark behind a #. */
#ifndef CUDACFG_REMEDY_ADVICE_H
#define CUDACFG_REMEDY_ADVICE_H

#include "scan/inventory.h"

/* `kind` is "CUDA" or "cuDNN"; `spec` may be NULL. */
const char *advice_install(const char *kind, const char *spec);
const char *advice_whole_stack(const struct driver *driver);
const char *advice_cudnn_for(struct version cuda);
const char *advice_cudnn_for_sm(int sm);
const char *advice_for_old_driver(const struct driver *driver);
const char *advice_compiler(int gcc);
/* `part` is "headers", "nvcc" or "libcudart". */
const char *advice_part(const struct install *install, const char *part);
const char *advice_reinstall(const struct install *install);
/* For a library by its SONAME. */
const char *advice_library(const char *soname, struct version cuda);

/* The words that start that Python's pip. */
const char *advice_pip(const struct python *python);
/* For libraries that it lacks; NULL unless NVIDIA's wheels hold them all. */
const char *advice_wheels(const struct python *python, struct strlist sonames, struct version cuda);

#endif
