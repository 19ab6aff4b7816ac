/* The files that keep an installer from the releases that are known to fail on a target. */
#ifndef CUDACFG_CONSTRAINTS_H
#define CUDACFG_CONSTRAINTS_H

#include "emit/format.h"

/* Each renders a format of format.h. */
format_of_target constraints_for_pip, constraints_for_uv, constraints_for_conda;

#endif
