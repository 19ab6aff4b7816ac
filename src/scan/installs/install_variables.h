/* The environment variables that name an install, and what a build is given in them. */
#ifndef CUDACFG_INSTALL_VARIABLES_H
#define CUDACFG_INSTALL_VARIABLES_H

#include "scan/inventory.h"

enum variable_form {
	NAMES_TOOLKIT,  /* one toolkit's root */
	NAMES_CUDNN,    /* one cuDNN's root, or a folder or file of it */
	NAMES_COMPILER, /* nvcc */
	NAMES_SEVERAL,  /* a list of places, or of -I and -L flags */
	NAMES_SDK,      /* an HPC SDK release, which holds several toolkits */
};

enum variable_value {
	NOT_SET,
	SET_TO_ROOT,
	SET_TO_NVCC,
	SET_TO_CUDNN_ROOT,
	SET_TO_CUDNN_INCLUDE,
	SET_TO_CUDNN_LIB,
	SET_TO_NCCL_ROOT,
};

/*
 * Where `run` has no value for a variable, it unsets one of REACH_VARIABLE, and one of REACH_FOUND
 * that leads to another install.
 */
struct variable {
	const char *name;
	enum variable_form form;
	enum reach reach;
	enum variable_value value;
};

/* Ends with a NULL name. */
extern const struct variable install_variables[];

#endif
