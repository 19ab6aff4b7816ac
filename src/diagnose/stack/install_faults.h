/* Rules about the installs themselves. */
#ifndef CUDACFG_INSTALL_FAULTS_H
#define CUDACFG_INSTALL_FAULTS_H

#include "diagnose/diagnose.h"

void rule_unusable_files(struct diagnosis *diagnosis);
void rule_damaged_copies(struct diagnosis *diagnosis);
void rule_incomplete_stack(struct diagnosis *diagnosis);
void rule_runtime_compilers(struct diagnosis *diagnosis);
void rule_host_clash(struct diagnosis *diagnosis);
void rule_several_installs(struct diagnosis *diagnosis);

#endif
