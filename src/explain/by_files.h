/* Checks of a clue against the installs: is the library, header or compiler there, and where? */
#ifndef CUDACFG_BY_FILES_H
#define CUDACFG_BY_FILES_H

#include "explain/clue.h"

confirmer confirm_library, confirm_driver_library, confirm_header, confirm_link, confirm_cudnn_name;

#endif
