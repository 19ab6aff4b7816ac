/* Checks of a failed build's clue against the nvcc that a build here would call. */
#ifndef CUDACFG_BY_TOOLKITS_H
#define CUDACFG_BY_TOOLKITS_H

#include "explain/clue.h"

confirmer confirm_cuda_name, confirm_nvcc_arch, confirm_nvcc;

#endif
