/* The inside of selection: the copies that meet --with beside one toolkit. */
#ifndef CUDACFG_WITH_H
#define CUDACFG_WITH_H

#include "select/candidate.h"

/* Sets the candidate's required copies. Returns what it lacks, or NULL. */
struct install_mismatch *choose_required(const struct fitting *fitting,
                                         struct candidate *candidate);

#endif
