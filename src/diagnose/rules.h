/* The rules. Each reads the diagnosis and adds findings; diagnose.c lists them in order. */
#ifndef CUDACFG_DIAGNOSE_RULES_H
#define CUDACFG_DIAGNOSE_RULES_H

#include "diagnose/diagnose.h"
#include "remedy/blame.h"

/* installs.c */
void rule_no_stack(struct diagnosis *diagnosis);
void rule_unfit_installs(struct diagnosis *diagnosis);
void rule_unusable_files(struct diagnosis *diagnosis);
void rule_incomplete_stack(struct diagnosis *diagnosis);
void rule_host_clash(struct diagnosis *diagnosis);
void rule_target_fits_gpu(struct diagnosis *diagnosis);
void rule_several_installs(struct diagnosis *diagnosis);

/* searches.c */
void rule_malformed_variables(struct diagnosis *diagnosis);
void rule_shadowed_stack(struct diagnosis *diagnosis);
void rule_mixed_parts(struct diagnosis *diagnosis);
void rule_searches_disagree(struct diagnosis *diagnosis);
void rule_runtime_disagrees(struct diagnosis *diagnosis);
void rule_half_visible(struct diagnosis *diagnosis);
void rule_picks_disagree(struct diagnosis *diagnosis);

/* driver.c */
void rule_driver(struct diagnosis *diagnosis);

/* python.c */
void rule_frameworks(struct diagnosis *diagnosis);

/* process.c: returns whether it found a mix. */
bool check_cudnn_parts(const struct inventory *inventory, const struct process *process,
                       const char *label, struct finding_list *findings);

#endif
