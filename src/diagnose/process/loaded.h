/* Libraries that a process gets, but that are the wrong ones. */
#ifndef CUDACFG_LOADED_H
#define CUDACFG_LOADED_H

#include "diagnose/process/examination.h"

void check_cudnn_parts(struct examination *exam);
void check_shadowing(struct examination *exam);
void check_cudnn_build(struct examination *exam);
void check_cudnn_minor(struct examination *exam);
void check_two_majors(struct examination *exam);

#endif
