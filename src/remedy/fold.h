/* The passes that turn what independent rules have found into one consistent list. */
#ifndef CUDACFG_FOLD_H
#define CUDACFG_FOLD_H

#include "remedy/finding.h"

/*
 * Drops the findings whose ids are `silenced`, folds those with the same subject and fault into one
 * that has the worst of their severities, and puts the gravest first.
 */
struct finding_list findings_fold(struct finding_list findings, struct strlist silenced);

/* Changes the steps of folded findings so that none undoes or contradicts another. */
void findings_reconcile(struct finding_list findings);

/* Both, with nothing silenced. */
struct finding_list findings_settle(struct finding_list findings);

#endif
