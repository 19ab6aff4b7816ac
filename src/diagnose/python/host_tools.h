/* The C compiler and the header that a package needs to build Python modules while it runs. */
#ifndef CUDACFG_HOST_TOOLS_H
#define CUDACFG_HOST_TOOLS_H

#include "diagnose/python/python_rule.h"

void check_host_tools(struct diagnosis *diagnosis);

#endif
