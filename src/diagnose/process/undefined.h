/* Symbols and symbol versions that a process needs and does not get. */
#ifndef CUDACFG_UNDEFINED_H
#define CUDACFG_UNDEFINED_H

#include "diagnose/process/examination.h"

void check_framework_fit(struct examination *exam);
void check_versions(struct examination *exam);
void check_symbols(struct examination *exam);

#endif
