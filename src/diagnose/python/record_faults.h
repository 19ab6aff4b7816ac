/* What the package records of a Python environment show: shared files and lost files. */
#ifndef CUDACFG_RECORD_FAULTS_H
#define CUDACFG_RECORD_FAULTS_H

#include "diagnose/process/examination.h"
#include "diagnose/python/python_rule.h"

/* What the records show, and no consumer has met. */
void check_records(struct diagnosis *diagnosis);

void check_overwritten(struct examination *exam);
void check_leftover_wheels(struct examination *exam);

#endif
