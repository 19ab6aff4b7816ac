/* Rules about the libraries that a running process has mapped. */
#ifndef CUDACFG_RUNNING_FAULTS_H
#define CUDACFG_RUNNING_FAULTS_H

#include "diagnose/diagnose.h"

/* Judges only whether what it has mapped belongs together. */
struct finding_list diagnose_running(const struct inventory *inventory, struct consumer *consumer,
                                     const struct running_process *running,
                                     struct strlist silenced);

#endif
