/* Checks of a clue against the host: its tools, its C and C++ libraries, and its shared memory. */
#ifndef CUDACFG_BY_HOST_H
#define CUDACFG_BY_HOST_H

#include "explain/clue.h"

confirmer confirm_tool, confirm_symbol_version, confirm_shm;

#endif
