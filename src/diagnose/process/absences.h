/* Libraries that a process asks for and does not get. */
#ifndef CUDACFG_ABSENCES_H
#define CUDACFG_ABSENCES_H

#include "diagnose/process/examination.h"

void check_absences(struct examination *exam);

#endif
