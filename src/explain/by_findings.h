/*
 * Checks of a clue against the findings of `check`. A finding with the same id is not enough: it
 * has to be about the same package, library or symbol as the message.
 */
#ifndef CUDACFG_BY_FINDINGS_H
#define CUDACFG_BY_FINDINGS_H

#include "explain/clue.h"

confirmer confirm_named, confirm_component, confirm_absence, confirm_other_torch, confirm_partners,
	confirm_cpu_build, confirm_ptxas, confirm_fit, confirm_driver, confirm_build;

/*
 * For a clue that no signature has made: takes a finding about a package of its traceback, if that
 * is from the environment which was judged.
 */
void guess_by_findings(struct clue *clue, const struct diagnosis *diagnosis);

#endif
