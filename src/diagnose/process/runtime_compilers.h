/* Whether the compilers that a framework uses at run time know the target's GPUs. */
#ifndef CUDACFG_RUNTIME_COMPILERS_H
#define CUDACFG_RUNTIME_COMPILERS_H

#include "diagnose/process/examination.h"

/* A part of check_gpus(). */
void check_compilers(struct examination *exam);

#endif
